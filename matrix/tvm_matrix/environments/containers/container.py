"""Creates and removes a container, which does not outlive this process."""

import contextlib
import os
import platform
from collections.abc import Mapping, Sequence
from typing import Any

import psutil
from docker.errors import APIError, NotFound
from docker.types import HostConfig

from tvm_matrix.environments.containers import janitor
from tvm_matrix.environments.containers.engine import OWNER_LABEL, Engine, failing_as
from tvm_matrix.errors import Broken

NAME_PREFIX = "tvm-matrix-"
_REMOVAL_SECONDS = 30


def owner(process: psutil.Process) -> str:
    return f"{platform.node()} {process.pid} {process.create_time():.0f}"


class Container:
    def __init__(self, engine: Engine) -> None:
        self._api = engine.api
        self.name = NAME_PREFIX + os.urandom(6).hex()

    def create(
        self, image: str, command: Sequence[str], env: Mapping[str, str], host: HostConfig, **options: Any
    ) -> None:
        janitor.report(self.name, "asked")
        self._api.create_container(
            image,
            name=self.name,
            entrypoint=list(command),
            environment=dict(env),
            working_dir="/",
            healthcheck={"test": ["NONE"]},
            labels={OWNER_LABEL: owner(psutil.Process())},
            host_config=host,
            # The client's proxy settings may hold a password.
            use_config_proxy=False,
            **options,
        )
        janitor.report(self.name, "made")

    def close(self) -> None:
        """If this fails, the janitor tries again when we exit."""
        with contextlib.suppress(Broken), failing_as("Could not remove a container"):
            with contextlib.suppress(NotFound):
                self._remove()
            janitor.report(self.name, "gone")

    def _remove(self) -> None:
        try:
            self._api.remove_container(self.name, force=True, v=True)
        except APIError as error:
            if error.status_code != 409:
                raise
            # The engine is removing it already.
            self._api.wait(self.name, timeout=_REMOVAL_SECONDS, condition="removed")
