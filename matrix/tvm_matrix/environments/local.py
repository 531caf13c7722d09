"""The local backend runs a build in a virtual environment of its own, or in the user's install."""

import os
import platform
import shutil
import site
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from uv import find_uv_bin

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.locks import Lock, existing_lock, lock_of
from tvm_matrix.environments import added_packages
from tvm_matrix.environments.backend import FIXED_VARIABLES, Channel, Environment, Say, local_gpus
from tvm_matrix.environments.installing import install_once, is_installed, run_installer
from tvm_matrix.environments.packages import download_size, install_wheels
from tvm_matrix.environments.process import ProcessChannel
from tvm_matrix.environments.pythons import conda_python, find_python
from tvm_matrix.errors import Unavailable
from tvm_matrix.files import cache_folder, digest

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


@dataclass(frozen=True)
class LocalEnvironment:
    python: Path
    env: Mapping[str, str]
    key: str | None = None
    location: str | None = None
    backend: str = "local"

    @property
    def machine(self) -> str:
        # Packages count by name, because their folder's time changes when Python first writes bytecode.
        packages = sorted(self.python.parent.parent.glob("lib/*/site-packages/*.dist-info"))
        passed = {name: value for name, value in self.env.items() if name != "PATH"}
        compilers = [shutil.which(name) for name in ("nvcc", "g++", "clang++", "cc")]
        return digest(self.python, packages, local_gpus(), compilers, platform.uname(), passed)

    def start(self, code: str, memory_bytes: int, gpu: bool) -> Channel:
        return ProcessChannel([str(self.python), "-c", code], self.env)

    def with_packages(self, folder: Path) -> Environment:
        return replace(self, env={**self.env, added_packages.VARIABLE: str(folder.resolve())})


class LocalBackend:
    def pending_work(self, build: Build, extra: str | None) -> str | None:
        if build.source in ("install", "image", "dockerfile"):
            return None
        lock = existing_lock(build, extra)
        return None if lock and is_installed(_folder(build, lock)) else download_size(lock)

    def provision(self, build: Build, extra: str | None, say: Say) -> Environment:
        if build.install:
            return _attach(build, build.install)
        if build.needs_docker:
            raise Unavailable(f"It comes from {build.origin}, so it needs Docker. Use --backend docker.")
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            raise Unavailable(
                f"The locks are for x86-64 Linux. Attach an install: --tvm {build.id}=/path/to/python"
            )
        lock = lock_of(build, extra)
        folder = install_once(_folder(build, lock), lambda fresh: _install(build, lock, fresh, say))
        packages = folder / "lib" / f"python{build.python}" / "site-packages"
        env = {**_from_host(_PASSED), **FIXED_VARIABLES, **build.env_with(str(packages))}
        return LocalEnvironment(
            folder / "bin" / "python", env, key=digest(lock.text, build.python, build.env)
        )


def _folder(build: Build, lock: Lock) -> Path:
    return cache_folder() / "environments" / f"{build.id}-{digest(lock.text, build.python)[:12]}"


def _install(build: Build, lock: Lock, folder: Path, say: Say) -> None:
    python = conda_python(lock.conda) if lock.conda else find_python(build.python, say)
    venv = [find_uv_bin(), "--quiet", "venv", "--no-project", f"--python={python}", str(folder)]
    run_installer([*venv, "--system-site-packages"] if lock.conda else venv)
    install_wheels(lock, build, [f"--python={folder / 'bin' / 'python'}"])
    say(f"Installed {build.id}.")


def _attach(build: Build, python: Path) -> Environment:
    env = {**_from_host(_PASSED + _PASSED_TO_ATTACHED), **FIXED_VARIABLES, **build.env}
    if "PYTHONPATH" in env:
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, env["PYTHONPATH"].split(os.pathsep)))
    # Cells have another home, and the install is not ours to write to.
    env.update(PYTHONUSERBASE=site.getuserbase(), PYTHONDONTWRITEBYTECODE="1")
    return LocalEnvironment(python, env, location=str(python))


def _from_host(names: tuple[str, ...]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
