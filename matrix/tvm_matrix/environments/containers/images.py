"""Names each build's image, and gets it from the engine or a registry, or else builds it."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.config import REPOSITORY, Config
from tvm_matrix.catalog.locks import COMPILER, Lock, lock_of, tool_lock
from tvm_matrix.environments.backend import Say
from tvm_matrix.environments.containers import layers
from tvm_matrix.environments.containers.building import image_name
from tvm_matrix.environments.containers.dockerfiles import build_dockerfile, source_digest
from tvm_matrix.environments.containers.engine import BUILD_LABEL, CONTENT_LABEL, Engine, Image, failing_as
from tvm_matrix.errors import Broken, Unavailable
from tvm_matrix.files import cache_folder, digest

_OCI = "org.opencontainers.image"


def used_as_it_is(build: Build) -> bool:
    return bool(build.image and not build.requires)


class Images:
    def __init__(self, engine: Engine, config: Config) -> None:
        self.engine, self._config = engine, config

    def tag(self, build: Build, extra: str | None) -> str:
        """The tag is the build's id and a hash of all that goes into its image, so it is known beforehand."""
        content: list[object] = [layers.RECIPE, tool_lock(COMPILER).text, build.python, build.env]
        name = build.id.replace("+", "_")
        if build.needs_docker:
            content += [build.image or source_digest(build), build.requires, build.interpreter]
        else:
            lock = lock_of(build, extra)
            content += [self._config.base_image, lock.text, _conda_of(build, lock).text]
            name += f"-{extra}" if lock != lock_of(build) else ""
        return f"{name}-{digest(*content)[:12]}"

    def name(self, build: Build, extra: str | None) -> str:
        return str(build.image) if used_as_it_is(build) else image_name(self.tag(build, extra))

    def find(self, build: Build, extra: str | None) -> Image | None:
        return self.engine.find(self.name(build, extra))

    def remote(self, name: str) -> str | None:
        """Returns where the configured registry would keep one of our images."""
        repository, _, tag = name.partition(":")
        registry = self._config.registry
        return f"{registry}:{tag}" if registry and repository == REPOSITORY else None

    def obtain(self, build: Build, extra: str | None, say: Say, afresh: bool = False) -> Image:
        """Takes the image from this engine or the registry, or else builds it, as `afresh` always does."""
        if used_as_it_is(build):
            return self._users_image(build, say, afresh)
        name = self.name(build, extra)
        if not afresh and (image := self.engine.find(name)):
            return image
        with _one_at_a_time(name):
            earlier = self.engine.find(name)
            if not afresh and (image := earlier or self._try_registry(name, say)):
                return image
            say(f"Building {name}.")
            image = self._build(build, extra, say, afresh)
            if earlier and earlier.id != image.id:
                self.engine.remove_if_nameless(earlier)
            return image

    def pull(self, build: Build, extra: str | None, say: Say) -> Image:
        if used_as_it_is(build):
            return self._pull_users_image(build, say)
        name = self.name(build, extra)
        return self.engine.pull_as(self._required_remote(name), name)

    def push(self, build: Build, extra: str | None) -> str:
        if used_as_it_is(build):
            raise Unavailable(f"It is the image {build.image}, which is not ours to push.")
        name = self.name(build, extra)
        remote = self._required_remote(name)
        if not self.engine.find(name):
            raise Broken(f"There is no image {name} to push. Run `tvm-matrix build --tvm {build.id}` first.")
        self.engine.push_as(name, remote)
        return remote

    def _required_remote(self, name: str) -> str:
        return f"{self._config.required_registry()}:{name.partition(':')[2]}"

    def _try_registry(self, name: str, say: Say) -> Image | None:
        if remote := self.remote(name):
            try:
                image = self.engine.pull_as(remote, name)
            except Broken as error:
                say(str(error))
            else:
                say(f"Pulled {remote}.")
                return image
        return None

    def _users_image(self, build: Build, say: Say, afresh: bool) -> Image:
        try:
            known = None if afresh else self.engine.find(str(build.image))
            return known or self._pull_users_image(build, say)
        except Broken as error:
            raise Unavailable(f"{error} Check its name, or run `docker login`.") from error

    def _pull_users_image(self, build: Build, say: Say) -> Image:
        name = str(build.image)
        remote = self.remote(name)
        # A public registry's image of that name would be a stranger's.
        if name.startswith(f"{REPOSITORY}:") and not remote:
            raise Unavailable(f"The image {name} is not on this engine, and no registry is set.")
        say(f"Pulling {remote or name}.")
        return self.engine.pull_as(remote, name) if remote else self.engine.pull(name)

    def _build(self, build: Build, extra: str | None, say: Say, afresh: bool) -> Image:
        tag = self.tag(build, extra)
        labels = _labels(build)
        if not build.needs_docker:
            base, lock = self._base(say), lock_of(build, extra)
            # The base counts by its name alone: its tag can move between two shards of one run.
            labels |= {f"{_OCI}.base.name": base.name, CONTENT_LABEL: digest(tag)}
            tools = self._with_tools(base, _conda_of(build, lock))
            return layers.add_locked(self.engine, tools, tag, labels, build, lock)
        parent = self._users_image(build, say, False) if build.image else self._from_dockerfile(build, afresh)
        labels[CONTENT_LABEL] = digest(tag, parent.content)
        found = layers.examine(self.engine, parent, [build.interpreter or "python3 python"])
        if build.interpreter and not found.python:
            raise Broken(f"{parent.name} has no {build.interpreter} that an ordinary user may run.")
        if not (found.python and found.compiler):
            parent = self._with_tools(parent, None if found.python else _conda_of(build), found)
        return layers.add_missing(self.engine, parent, tag, labels, build, found)

    def _base(self, say: Say) -> Image:
        name = self._config.base_image
        if image := self.engine.find(name):
            return image
        say(f"Pulling {name}.")
        try:
            return self.engine.pull(name)
        except Broken as error:
            raise Broken(f"{error} Name another with --base-image, or use --backend local.") from error

    def _from_dockerfile(self, build: Build, afresh: bool) -> Image:
        tag = f"source-{source_digest(build)[:12]}"
        with _one_at_a_time(image_name(tag)):
            known = None if afresh else self.engine.find(image_name(tag))
            return known or build_dockerfile(self.engine, build, tag, self._config.build_network, afresh)

    def _with_tools(self, parent: Image, conda: Lock | None, found: layers.Contents | None = None) -> Image:
        """Returns an image with the tools, which all the builds with one base and one Python share."""
        content = digest(layers.RECIPE, parent.id, tool_lock(COMPILER).text, conda and conda.conda)
        tag = f"tools-{content[:12]}"
        with _one_at_a_time(image_name(tag)):
            if image := self.engine.find(image_name(tag)):
                return image
            found = found or layers.examine(self.engine, parent)
            return layers.add_tools(self.engine, parent, tag, conda, compiler=not found.compiler)


def with_added_packages(engine: Engine, parent: Image, python: str, folder: Path) -> Image:
    """Returns a new image with the packages, so that the build's stays as it is."""
    tag = f"packages-{digest(layers.RECIPE, parent.id, folder.name)[:12]}"
    with _one_at_a_time(image_name(tag)):
        return engine.find(image_name(tag)) or layers.add_for_scripts(engine, parent, tag, python, folder)


def _conda_of(build: Build, lock: Lock | None = None) -> Lock:
    return lock if lock and lock.conda else tool_lock(f"python-{build.python}")


def _labels(build: Build) -> dict[str, str]:
    return {
        BUILD_LABEL: build.id,
        f"{_OCI}.title": f"TVM {build.id} for tvm-matrix",
        f"{_OCI}.description": build.origin,
        f"{_OCI}.version": build.id,
        f"{_OCI}.revision": build.commit or build.ref or "",
        f"{_OCI}.created": datetime.now(UTC).isoformat(timespec="seconds"),
    }


@contextlib.contextmanager
def _one_at_a_time(name: str) -> Iterator[None]:
    folder = cache_folder() / "logs"
    with failing_as(f"Could not write to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / f"{name.partition(':')[2]}.lock").acquire()
    with held:
        yield
