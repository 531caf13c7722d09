"""Installs packages for scripts in a folder of their own, so that they replace none of the build's."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.locks import Lock, resolve, write_lock
from tvm_matrix.environments.backend import Say
from tvm_matrix.environments.installing import install_once
from tvm_matrix.environments.packages import download_size, unpack_wheels
from tvm_matrix.errors import Broken
from tvm_matrix.files import cache_folder, digest
from tvm_matrix.temporary import temporary_folder

# Names the folder to a probe, which shows it to scripts alone.
VARIABLE = "TVM_MATRIX_PACKAGES"
_DONE = ".complete"
# A lock may rightly list nothing, so only this last line tells it from one that was emptied or cut short.
_SEAL = "# digest "


def folder_with(
    wanted: Sequence[str], build: Build, python: str, installed: Mapping[str, str], say: Say
) -> Path | None:
    """Returns a folder with what the build lacks of `wanted`, or None if that is nothing. Raises Broken."""
    python = ".".join(python.split(".")[:2])
    lock = _lock(wanted, build, python, {canonicalize_name(name): at for name, at in installed.items()})
    if not lock.names:
        return None

    def install(folder: Path) -> None:
        say(f"Installing {', '.join(wanted)} for scripts on {build.id}: {download_size(lock)}.")
        unpack_wheels(lock, build, python, folder)
        (folder / _DONE).touch()

    path = cache_folder() / "environments" / f"packages-{digest(lock.text, python)[:12]}"
    install_once(path, install, _DONE)
    return path


def _lock(wanted: Sequence[str], build: Build, python: str, installed: Mapping[str, str]) -> Lock:
    wishes = digest(wanted, python, installed, build.index, build.find_links)
    path = cache_folder() / "locks" / f"packages-{wishes[:12]}.txt"
    with contextlib.suppress(OSError, ValueError):
        text, _, seal = path.read_text(encoding="utf-8").rpartition(_SEAL)
        if seal.strip() == digest(text):
            return Lock(text)
    lock = _resolve(wanted, build, python, installed)
    write_lock(path, f"{lock.text}{_SEAL}{digest(lock.text)}\n")
    return lock


def _resolve(wanted: Sequence[str], build: Build, python: str, installed: Mapping[str, str]) -> Lock:
    missing = []
    for requirement in map(Requirement, wanted):
        version = installed.get(canonicalize_name(requirement.name))
        if version is None or requirement.extras:
            missing.append(str(requirement))
        elif not requirement.specifier.contains(version, prereleases=True):
            raise Broken(f"The build has {requirement.name} {version}, and keeps it.")
    if not missing:
        return Lock("")
    with temporary_folder() as folder:
        fixed, present = Path(folder, "fixed.txt"), Path(folder, "present.txt")
        # No index has a local version, such as 2.1+cpu, but it has the release.
        fixed.write_text("".join(f"{name}=={at.partition('+')[0]}\n" for name, at in installed.items()))
        present.write_text("\n".join(installed))
        fitting = resolve(missing, python, build, options=[f"--constraints={fixed}"])
        # Again, to drop what only the build's own packages need, such as PyTorch's CUDA libraries.
        fixed.write_text("\n".join(line.split()[0] for line in fitting.text.splitlines() if "==" in line))
        return resolve(missing, python, build, options=[f"--constraints={fixed}", f"--excludes={present}"])
