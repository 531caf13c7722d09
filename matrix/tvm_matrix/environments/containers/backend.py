"""Runs each probe in a container of its build's image."""

import contextlib
import copy
import os
from functools import cached_property
from pathlib import Path
from threading import Event

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.config import Config
from tvm_matrix.catalog.locks import existing_lock
from tvm_matrix.catalog.selection import IMAGE_SCHEME
from tvm_matrix.environments.backend import FIXED_VARIABLES, Channel, Environment, Say, local_gpus
from tvm_matrix.environments.containers.channel import ContainerChannel
from tvm_matrix.environments.containers.engine import CONTENT_LABEL, PYTHON_LABEL, Engine, Image
from tvm_matrix.environments.containers.images import Images, used_as_it_is, with_added_packages
from tvm_matrix.environments.failed_downloads import not_again_for
from tvm_matrix.environments.packages import download_size
from tvm_matrix.errors import Broken, MatrixError
from tvm_matrix.files import digest

_IMPATIENT_SECONDS = 4
_RETRY_MINUTES = 60


class DockerBackend:
    """An `impatient` backend waits only seconds for an answer, and does not soon repeat what has failed."""

    def __init__(self, config: Config, impatient: bool = False) -> None:
        self._config, self._impatient = config, impatient
        self._failures: dict[str, MatrixError] = {}
        # Only a request can tell whether the engine gives out GPUs.
        self._gpu_refused = Event()

    @property
    def engine_problem(self) -> str | None:
        return self._connection if isinstance(self._connection, str) else None

    @property
    def images(self) -> Images:
        if isinstance(self._connection, str):
            raise Broken(f"{self._connection} `tvm-matrix doctor` says how to mend it.")
        return self._connection

    @cached_property
    def _connection(self) -> Images | str:
        try:
            return Images(Engine(_IMPATIENT_SECONDS) if self._impatient else Engine(), self._config)
        except Broken as error:
            return str(error)

    def obstacle(self, build: Build, extra: str | None) -> str | None:
        """Says why the image of a locked build cannot be had, as far as a quick look tells."""
        try:
            name, base = self.images.name(build, extra), self._config.base_image
            if self.images.engine.find(name) or self.images.engine.find(base):
                return None
            if remote := self.images.remote(name):
                with contextlib.suppress(Broken):
                    self._check_pullable(remote)
                    return None
            self._check_pullable(base)
        except Broken as error:
            return str(error)
        return None

    def _check_pullable(self, name: str) -> None:
        engine = self.images.engine
        registry = name.rpartition(":")[0]
        if registry in self._failures:
            raise self._failures[registry]
        try:
            with not_again_for(_RETRY_MINUTES, name, *self._whereabouts):
                engine.check_pullable(name)
        except Broken as error:
            # One silent registry must not cost its timeout for each build.
            if "timed out" in str(error):
                self._failures[registry] = error
            raise

    @property
    def _whereabouts(self) -> list[object]:
        return [os.environ.get("DOCKER_HOST"), os.environ.get("DOCKER_CONTEXT"), self._config.conda_channel]

    def pending_work(self, build: Build, extra: str | None) -> str | None:
        if self.images.find(build, extra):
            return None
        if build.needs_docker:
            return "an image to pull" if build.image else "an image to pull or build"
        return f"an image with {download_size(existing_lock(build, extra))} of packages"

    def provision(self, build: Build, extra: str | None, say: Say) -> Environment:
        name = self.images.name(build, extra)
        if name in self._failures:
            raise self._failures[name]
        # A failure is remembered only where it sends the build to the local backend.
        minutes = _RETRY_MINUTES if self._impatient and build.is_locked else 0
        try:
            if not (image := self.images.engine.find(name)):
                with not_again_for(minutes, "obtain", name, self._config.registry, *self._whereabouts):
                    image = self.images.obtain(build, extra, say)
        except MatrixError as error:
            self._failures[name] = error
            raise
        return DockerEnvironment(self.images.engine, image, build, self._gpu_refused, say)


class DockerEnvironment:
    backend = "docker"

    def __init__(self, engine: Engine, image: Image, build: Build, gpu_refused: Event, say: Say) -> None:
        self._engine, self._image, self._gpu_refused, self._say = engine, image, gpu_refused, say
        # An image that we made has the build's variables and interpreter in it.
        own_env, own_python = (build.env, build.interpreter) if used_as_it_is(build) else ({}, None)
        self._python = own_python or image.labels.get(PYTHON_LABEL) or "python3"
        cards = {name: os.environ[name] for name in ["CUDA_VISIBLE_DEVICES"] if name in os.environ}
        self._env = {**FIXED_VARIABLES, **cards, **own_env}
        # Two machines that build from one lock get images with other ids and equal content.
        content = image.labels.get(CONTENT_LABEL) if image.is_ours else None
        self.key = digest(content or image.content, self._python, own_env)
        self.location = IMAGE_SCHEME + image.name

    @property
    def machine(self) -> str:
        info = self._engine.info
        engine = [info.get(name) for name in ("ID", "Name", "KernelVersion", "ServerVersion")]
        return digest(engine, self._image.id, sorted(info.get("Runtimes") or ()), local_gpus(), self._env)

    def start(self, code: str, memory_bytes: int, gpu: bool) -> Channel:
        def start(gpu: bool) -> Channel:
            command = [self._python, "-c", code]
            return ContainerChannel(self._engine, self._image.id, command, self._env, memory_bytes, gpu)

        if not gpu or self._gpu_refused.is_set():
            return start(gpu=False)
        try:
            return start(gpu=True)
        except Broken as error:
            channel = start(gpu=False)
            if local_gpus() and not self._gpu_refused.is_set():
                self._say(f"The engine gives containers no GPU, so CUDA cells cannot run on a card. {error}")
            self._gpu_refused.set()
            return channel

    def with_packages(self, folder: Path) -> Environment:
        extended = copy.copy(self)
        extended._image = with_added_packages(self._engine, self._image, self._python, folder)
        return extended
