"""Locks for PyTorch cases: a build's own lock, plus a torch of its era."""

import re
from pathlib import Path

from matrix.catalog.builds import Build
from matrix.catalog.locks import LOCKS, Lock, lock_of, resolve
from matrix.files import write_text

# The torch in the CI of each upstream release, so that TVM is not blamed for a torch from its future.
TORCH_VERSIONS = {
    "0.9-hhb": "1.11.0",
    "0.16-hhb": "2.0.0",
    "0.19-xtc": "2.4.1",
    "0.21-xtc": "2.7.0",
    # Upstream's is 2.10, which requires CUDA 12's bindings. 2.11 shares these builds' CUDA 13.0 wheels.
    "0.25": "2.11.0",
    "0.26": "2.11.0",
    "0.27": "2.11.0",
}


def refresh_torch_lock(build: Build) -> Path | None:
    """Call it after `refresh_lock`, whose versions it keeps. None for a build that has no torch."""
    if build.id not in TORCH_VERSIONS:
        return None
    path = LOCKS / f"{build.id}+torch.txt"
    lock = resolve([*pins(lock_of(build)), f"torch=={TORCH_VERSIONS[build.id]}"], build.python)
    write_text(path, lock.text)
    return path


def pins(lock: Lock) -> list[str]:
    return re.findall(r"^[\w.-]+==\S+", lock.text, re.MULTILINE)
