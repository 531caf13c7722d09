"""Says how each build can be had, and whether it is ready here. Downloads nothing."""

import contextlib
from collections.abc import Sequence
from typing import Any

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.config import Config
from tvm_matrix.catalog.locks import existing_lock
from tvm_matrix.environments.containers.backend import DockerBackend
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.errors import MatrixError

_HOW = {
    "wheels": "wheels",
    "conda": "conda packages",
    "image": "your image",
    "dockerfile": "your Dockerfile",
    "install": "your install",
    None: "a Dockerfile or an install of yours",
}


def availability(builds: Sequence[Build], config: Config) -> list[dict[str, Any]]:
    docker = DockerBackend(config, impatient=True)
    return [_describe(build, docker) for build in builds]


def _describe(build: Build, docker: DockerBackend) -> dict[str, Any]:
    ready, image, lock = [], None, None
    if build.is_locked:
        with contextlib.suppress(OSError):
            lock = existing_lock(build)
    if (build.install and build.install.exists()) or (lock and not LocalBackend().pending_work(build, None)):
        ready.append("local")
    if lock or build.needs_docker:
        with contextlib.suppress(MatrixError):
            if image := docker.images.find(build, None):
                ready.append("docker")
    fields = {"id", "release", "date", "frontends", "kind", "origin", "default", "python"}
    return {
        "id": build.id,
        **build.model_dump(mode="json", include=fields),
        "source": build.source,
        "tested": bool(build.source and build.tested),
        "how": _HOW[build.source] + ("" if build.tested else " (untested)"),
        "download_bytes": lock.download_bytes if lock else None,
        "ready": bool(ready),
        "backends": ready,
        "image": image.name if image else None,
    }
