"""Chooses what each build runs in."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.config import Config, read_config
from tvm_matrix.catalog.index import uv_environment
from tvm_matrix.catalog.locks import existing_lock, lock_of
from tvm_matrix.environments.backend import Backend, Environment, Say
from tvm_matrix.environments.failed_downloads import not_again_for
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.environments.packages import download_size
from tvm_matrix.errors import Broken, Unavailable

if TYPE_CHECKING:
    from tvm_matrix.environments.containers.backend import DockerBackend

_RETRY_MINUTES = 10


def choose_backend(name: str, base_image: str | None) -> Backend:
    return _Choice(name, read_config(base_image=base_image))


@contextlib.contextmanager
def excusing_untested(build: Build) -> Iterator[None]:
    """A binary that has never run here may well be gone, which is no fault of the harness."""
    try:
        yield
    except Broken as error:
        if build.tested:
            raise
        raise Unavailable(f"Its untested binary could not be had. {build.how_to_get}\n{error}") from error


class _Choice:
    """This is the backend named auto, docker or local. An attached install is local under all three."""

    def __init__(self, name: str, config: Config) -> None:
        self._name, self._config = name, config
        self._local = LocalBackend()
        self._said: set[str] = set()

    def pending_work(self, build: Build, extra: str | None) -> str | None:
        if build.install or self._name == "local":
            return self._local.pending_work(build, extra)
        if not build.needs_docker:
            if not existing_lock(build, extra):
                return None if existing_lock(build) else download_size(None)
            if self._name == "auto" and self._docker.obstacle(build, extra):
                return self._local.pending_work(build, extra)
        return self._docker.pending_work(build, extra)

    def provision(self, build: Build, extra: str | None, say: Say) -> Environment:
        if build.install and self._name == "docker":
            self._say_once(say, f"{build.id} is an attached install, so it runs outside containers.")
        if build.install or (self._name == "local" and build.needs_docker):
            return self._local.provision(build, extra, say)
        if build.needs_docker:
            if self._name == "auto" and (problem := self._docker.engine_problem):
                raise Unavailable(f"It comes from {build.origin}, so it needs Docker. {problem}")
            return self._docker.provision(build, extra, say)
        with excusing_untested(build):
            self._lock(build, extra)
            return self._from_lock(build, extra, say)

    def _lock(self, build: Build, extra: str | None) -> None:
        if build.tested or existing_lock(build):
            lock_of(build, extra)
            return
        network = {key: value for key, value in uv_environment().items() if _concerns_network(key)}
        with not_again_for(_RETRY_MINUTES, build.model_dump(), network, self._config.conda_channel):
            lock_of(build, extra)

    def _from_lock(self, build: Build, extra: str | None, say: Say) -> Environment:
        if self._name == "docker":
            return self._docker.provision(build, extra, say)
        if self._name == "auto":
            if obstacle := self._docker.obstacle(build, extra):
                self._say_once(say, f"Running locally, not in containers. {obstacle}")
            else:
                try:
                    return self._docker.provision(build, extra, say)
                except Broken as error:
                    say(f"Running {build.id} locally, not in a container. {error}")
        return self._local.provision(build, extra, say)

    @cached_property
    def _docker(self) -> "DockerBackend":
        from tvm_matrix.environments.containers.backend import DockerBackend

        return DockerBackend(self._config, impatient=self._name == "auto")

    def _say_once(self, say: Say, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            say(text)


def _concerns_network(variable: str) -> bool:
    return variable.startswith("UV_") or variable.upper().endswith("_PROXY")
