"""Connects to the Docker engine, and finds, pulls, pushes and removes its images."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import docker
from docker.context import ContextAPI
from docker.errors import APIError, DockerException, NotFound
from docker.utils import parse_repository_tag
from urllib3.exceptions import HTTPError

from tvm_matrix.catalog.config import REPOSITORY
from tvm_matrix.catalog.index import redact
from tvm_matrix.errors import Broken
from tvm_matrix.files import digest

IMAGE_PLATFORM = "linux/amd64"
# On an image, the tag that we gave it. On a container, the process that started it.
TAG_LABEL, OWNER_LABEL = "tvm-matrix.tag", "tvm-matrix.owner"
BUILD_LABEL, PYTHON_LABEL, CONTENT_LABEL = "tvm-matrix.build", "tvm-matrix.python", "tvm-matrix.content"
# Committing an image with PyTorch in it takes a slow storage driver this long.
_PATIENT_SECONDS = 3600


@contextlib.contextmanager
def failing_as(summary: str) -> Iterator[None]:
    """Turn whatever the SDK raises into Broken."""
    try:
        yield
    except (DockerException, OSError, HTTPError) as error:
        raise Broken(f"{summary}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    # The SDK wraps an error of the socket three times.
    while not isinstance(error, APIError) and (inner := error.__cause__ or error.__context__):
        error = inner
    text = getattr(error, "explanation", None) or getattr(error, "strerror", None) or error
    return redact(str(text).strip().rstrip(".")) + "."


@dataclass(frozen=True)
class Image:
    name: str
    id: str
    labels: dict[str, str]
    env: dict[str, str] = field(default_factory=dict)
    layers: tuple[str, ...] = ()

    @property
    def content(self) -> str:
        """This digest is the same on every engine, while the id differs between Docker's two image stores."""
        return digest(self.layers, self.env)

    @property
    def is_ours(self) -> bool:
        """Labels alone do not tell, because an image inherits those of the one it was built on."""
        repository, tag = parse_repository_tag(self.name)
        return repository.rpartition("/")[2] == REPOSITORY and tag == self.labels.get(TAG_LABEL, "")


class Engine:
    """Connects to the engine of DOCKER_HOST or the current context. Raises Broken if it does not answer."""

    def __init__(self, seconds: float = 30) -> None:
        with failing_as("The Docker engine does not answer"):
            try:
                context = None if os.environ.get("DOCKER_HOST") else os.environ.get("DOCKER_CONTEXT")
                # The SDK would quietly use the default engine instead.
                if context and not ContextAPI.get_context(context):
                    raise DockerException(f"there is no context named {context}")
                self._quick = docker.from_env(timeout=seconds).api  # type: ignore[arg-type]
                self.api = docker.from_env(version=self._quick.api_version, timeout=_PATIENT_SECONDS).api
            except (DockerException, OSError):
                raise
            except Exception as error:  # as for a damaged context, or a refused ssh key
                raise DockerException(str(error)) from error

    @cached_property
    def info(self) -> dict[str, Any]:
        with failing_as("The Docker engine does not answer"):
            return dict(self.api.info())

    def find(self, name: str) -> Image | None:
        with failing_as(f"Could not look for the image {name}"), contextlib.suppress(NotFound):
            found = self.api.inspect_image(name)  # type: ignore[no-untyped-call]
            settings = found.get("Config") or {}
            env = dict(text.partition("=")[::2] for text in settings.get("Env") or ())
            layers = (found.get("RootFS") or {}).get("Layers") or ()
            return Image(name, found["Id"], settings.get("Labels") or {}, env, tuple(layers))
        return None

    def get(self, name: str) -> Image:
        if image := self.find(name):
            return image
        raise Broken(f"The image {name} has gone from the engine.")

    def check_pullable(self, name: str) -> None:
        """Asks the registry, within the time that the engine was given to answer."""
        with failing_as(f"The image {name} cannot be pulled"):
            self._quick.inspect_distribution(name)  # type: ignore[no-untyped-call]

    def pull(self, name: str) -> Image:
        with failing_as(f"The image {name} cannot be pulled"):
            _follow(self.api.pull(name, stream=True, decode=True, platform=IMAGE_PLATFORM))
        return self.get(name)

    def pull_as(self, remote: str, name: str) -> Image:
        self.pull(remote)
        self._tag(remote, name)
        self.remove(remote)
        return self.get(name)

    def push_as(self, name: str, remote: str) -> None:
        self._tag(name, remote)
        try:
            with failing_as(f"Could not push {remote}"):
                _follow(self.api.push(remote, stream=True, decode=True))
        finally:
            self.remove(remote)

    def remove(self, name: str) -> None:
        with failing_as(f"Could not remove {name}"), contextlib.suppress(NotFound):
            self.api.remove_image(name)

    def remove_if_nameless(self, image: Image) -> None:
        with contextlib.suppress(Broken), failing_as(f"Could not remove the earlier {image.name}"):
            if not self.api.inspect_image(image.id)["RepoTags"]:  # type: ignore[no-untyped-call]
                self.remove(image.id)

    def _tag(self, name: str, alias: str) -> None:
        with failing_as(f"Could not tag {alias}"):
            self.api.tag(name, *parse_repository_tag(alias))


def _follow(events: Iterator[dict[str, Any]]) -> None:
    """The engine reports a failed transfer in its stream, after a status that says all is well."""
    for event in events:
        if problem := error_in(event):
            raise DockerException(problem)


def error_in(event: dict[str, Any]) -> str | None:
    return event.get("errorDetail", {}).get("message") or event.get("error")
