"""The local backend: a virtual environment per build, or the user's own install."""

import glob
import os
import platform
import shutil
import site
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from matrix.catalog.builds import Build
from matrix.catalog.locks import Lock, lock_of
from matrix.environments.backend import Channel, Environment, Say
from matrix.environments.installing import install_once, is_installed, run_installer
from matrix.environments.process import ProcessChannel
from matrix.environments.pythons import find_python
from matrix.errors import Unavailable
from matrix.files import cache_folder, digest

# All that a case sees of the host's environment, so that no secret reaches it or its log.
_PASSED = ("PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES")
_PASSED_TO_ATTACHED = (
    "PYTHONPATH",
    "TVM_HOME",
    "TVM_LIBRARY_PATH",
    "CUDA_PATH",
    "CUDA_HOME",
    "PYENV_VERSION",
)
_FIXED = {"LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class LocalEnvironment:
    python: Path
    env: Mapping[str, str]
    key: str | None = None
    location: str | None = None
    backend: str = "local"

    @property
    def machine(self) -> str:
        packages = [path.stat().st_mtime_ns for path in self.python.parent.parent.glob("lib/*/site-packages")]
        gpus = sorted(glob.glob("/dev/nvidia[0-9]*"))
        passed = {name: value for name, value in self.env.items() if name != "PATH"}
        return digest(self.python, packages, gpus, shutil.which("nvcc"), platform.uname(), passed)

    def start(self, code: str, memory_bytes: int, gpu: bool) -> Channel:
        return ProcessChannel([str(self.python), "-c", code], self.env)


class LocalBackend:
    def pending_work(self, build: Build, extra: str | None) -> str | None:
        if build.install:
            return None
        lock = lock_of(build, extra)
        return None if is_installed(_folder(build, lock)) else f"{lock.download_bytes / 1e6:.0f} MB"

    def provision(self, build: Build, extra: str | None, say: Say) -> Environment:
        if build.install:
            return _attach(build, build.install)
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            raise Unavailable(
                f"The locks are for x86-64 Linux. Attach an install: --tvm {build.id}=/path/to/python"
            )
        lock = lock_of(build, extra)
        folder = install_once(_folder(build, lock), lambda fresh: _install(build, lock, fresh, say))
        packages = folder / "lib" / f"python{build.python}" / "site-packages"
        own = {name: value.replace("{site-packages}", str(packages)) for name, value in build.env.items()}
        env = {**_from_host(_PASSED), **_FIXED, **own}
        return LocalEnvironment(
            folder / "bin" / "python", env, key=digest(lock.text, build.python, build.env)
        )


def _folder(build: Build, lock: Lock) -> Path:
    return cache_folder() / "environments" / f"{build.id}-{digest(lock.text, build.python)[:12]}"


def _install(build: Build, lock: Lock, folder: Path, say: Say) -> None:
    python = find_python(build.python, say)
    uv = [find_uv_bin(), "--quiet"]
    run_installer([*uv, "venv", "--no-project", f"--python={python}", str(folder)])
    options = [
        "--require-hashes",
        "--no-deps",
        "--only-binary=:all:",
        f"--python={folder / 'bin' / 'python'}",
    ]
    run_installer([*uv, "pip", "install", *options, "--requirements=-"], lock.text)
    say(f"Installed {build.id}.")


def _attach(build: Build, python: Path) -> Environment:
    env = {**_from_host(_PASSED + _PASSED_TO_ATTACHED), **_FIXED, **build.env}
    if "PYTHONPATH" in env:
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, env["PYTHONPATH"].split(os.pathsep)))
    # Cells have another home, and the install is not ours to write to.
    env.update(PYTHONUSERBASE=site.getuserbase(), PYTHONDONTWRITEBYTECODE="1")
    return LocalEnvironment(python, env, location=str(python))


def _from_host(names: tuple[str, ...]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
