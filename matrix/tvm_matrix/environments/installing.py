"""An install made here is either whole or absent, even when it fails or is killed."""

import glob
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from tvm_matrix.catalog.index import redact
from tvm_matrix.errors import Broken
from tvm_matrix.temporary import removed_if_stopped

_SHOWN_LINES = 15


def is_installed(path: Path, sign: str = "bin/python") -> bool:
    return (path / sign).exists()


def install_once(path: Path, install: Callable[[Path], None], sign: str = "bin/python") -> Path:
    """Make `path` a link to a folder that `install` has filled, unless it is one that holds `sign`."""
    if is_installed(path, sign):
        return path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not is_installed(path, sign):
                _install_afresh(path, install)
    except OSError as error:
        raise Broken(f"Could not install into {path.parent}: {error.strerror}") from error
    return path.resolve()


def _install_afresh(path: Path, install: Callable[[Path], None]) -> None:
    path.unlink(missing_ok=True)
    for remains in path.parent.glob(f"{glob.escape(path.name)}~*"):
        shutil.rmtree(remains, ignore_errors=True)
    # A new name each time, because the installer of a killed run may still be writing to the last.
    folder = path.with_name(f"{path.name}~{uuid4().hex[:6]}")
    try:
        with removed_if_stopped(folder):
            install(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    path.symlink_to(folder.name)


def run_installer(command: Sequence[str], text: str = "", env: Mapping[str, str] | None = None) -> None:
    # It runs from the root, so that no project in the user's folder configures uv.
    done = subprocess.run(
        command, input=text, cwd="/", env=env, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        tail = "\n".join((done.stdout + done.stderr).strip().splitlines()[-_SHOWN_LINES:])
        raise Broken(f"The install failed:\n{redact(tail)}")
