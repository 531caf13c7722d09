"""Finds the Python that a build needs: on this machine, or else from conda-forge."""

import os
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from matrix.environments.backend import Say
from matrix.environments.installing import install_once, run_installer
from matrix.files import cache_folder

# A process of its own, which leaves abruptly, because py-rattler aborts at interpreter exit.
_CONDA_INSTALL = """
import asyncio, os, sys
from rattler import VirtualPackage, install, solve
async def main(prefix, cache, *specs):
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=cache, show_progress=False)
try:
    asyncio.run(main(*sys.argv[1:]))
except Exception as error:
    print(error, file=sys.stderr, flush=True)
    os._exit(1)
os._exit(0)
"""


def find_python(version: str, say: Say) -> Path:
    return _nearby(version) or _from_conda_forge(version, say)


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


def _from_conda_forge(version: str, say: Say) -> Path:
    def install(prefix: Path) -> None:
        say(f"Python {version} is not on this machine. Getting it from conda-forge.")
        downloads = cache_folder() / "conda"
        run_installer(
            [sys.executable, "-c", _CONDA_INSTALL, str(prefix), str(downloads), f"python={version}"]
        )

    return install_once(cache_folder() / "pythons" / version, install) / "bin" / "python"
