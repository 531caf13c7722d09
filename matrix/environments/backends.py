"""Chooses a backend by name."""

from matrix.environments.backend import Backend
from matrix.environments.local import LocalBackend
from matrix.errors import BadInput


def choose_backend(name: str, base_image: str | None) -> Backend:
    if name == "docker":
        raise BadInput("--backend: only the local backend exists so far.")
    return LocalBackend()
