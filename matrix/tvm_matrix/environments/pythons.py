"""Finds the Python that a build needs: on this machine, or else from conda-forge."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from tvm_matrix.catalog.conda import CondaPackage
from tvm_matrix.catalog.locks import tool_lock
from tvm_matrix.environments.backend import Say
from tvm_matrix.environments.installing import install_once
from tvm_matrix.environments.packages import install_conda
from tvm_matrix.files import cache_folder, digest


def _nearby(version: str) -> Path | None:
    if version == f"{sys.version_info.major}.{sys.version_info.minor}":
        return Path(sys.executable).resolve()
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    folders = [os.environ.get("PATH", ""), *map(str, pyenv.glob(f"versions/{version}.*/bin"))]
    found = subprocess.run(
        [
            find_uv_bin(),
            "python",
            "find",
            "--system",
            "--no-project",
            "--no-python-downloads",
            f"cpython@{version}",
        ],
        env={**os.environ, "PATH": os.pathsep.join(folders)},
        capture_output=True,
        text=True,
    )
    return None if found.returncode else Path(found.stdout.strip())


def find_python(version: str, say: Say) -> Path:
    def install(prefix: Path) -> None:
        say(f"Python {version} is not on this machine. Getting it from conda-forge.")
        install_conda(tool_lock(f"python-{version}").conda, prefix)

    return _nearby(version) or install_once(cache_folder() / "pythons" / version, install) / "bin" / "python"


def conda_python(packages: Sequence[CondaPackage]) -> Path:
    """Returns the Python of an environment with these packages."""
    path = cache_folder() / "pythons" / f"conda-{digest(packages)[:12]}"
    return install_once(path, lambda prefix: install_conda(packages, prefix)) / "bin" / "python"
