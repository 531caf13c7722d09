"""Finds or receives the file with a large model's weights, once for all of a probe's cells."""

from __future__ import annotations

import os
from typing import Any, BinaryIO

# Holds the folder of the file that came last. A reproducer that is being checked reads it too.
FOLDER_VARIABLE = "TVM_MATRIX_WEIGHTS"
_CHUNK_BYTES = 2**24


def take(offer: dict[str, Any], requests: BinaryIO, scratch: str) -> bool:
    """Whether the file is here now. Its name is a digest, so one of that name and size is the same."""
    name, size, own = offer["weights"], offer["size"], os.path.join(scratch, "weights")
    if offer["follows"]:
        _receive(requests, own, name, size)
    for folder in (own, offer["folder"]):
        path = os.path.join(folder, name)
        if os.access(path, os.R_OK) and os.path.getsize(path) == size:
            os.environ[FOLDER_VARIABLE] = folder
            return True
    return False


def _receive(requests: BinaryIO, folder: str, name: str, size: int) -> None:
    os.makedirs(folder, exist_ok=True)
    # In a container the folder is memory.
    for earlier in os.listdir(folder):
        os.remove(os.path.join(folder, earlier))
    with open(os.path.join(folder, name), "wb") as file:
        for start in range(0, size, _CHUNK_BYTES):
            file.write(requests.read(min(_CHUNK_BYTES, size - start)))
