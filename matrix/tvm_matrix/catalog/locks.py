"""A lock lists every package of a build by name, exact version and hash."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tvm_matrix.catalog.builds import Build, catalog
from tvm_matrix.catalog.conda import CondaPackage, solve_conda
from tvm_matrix.catalog.config import read_config
from tvm_matrix.catalog.index import PLATFORM, compile_requirements, redact, uv_environment
from tvm_matrix.errors import Broken, Unavailable
from tvm_matrix.files import cache_folder, digest, write_text
from tvm_matrix.temporary import temporary_folder

LOCKS = Path(__file__).with_name("locks")
# TVM calls g++ to link what it tunes or exports.
COMPILER = "compiler"
_COMPILER_SPECS = ("gxx=12", "sysroot_linux-64=2.17")


@dataclass(frozen=True)
class Lock:
    """A lock is a requirements file with hashes. It lists conda packages in comments."""

    text: str

    @property
    def download_bytes(self) -> int:
        return sum(int(size) for size in re.findall(r"# (\d+) bytes", self.text))

    @property
    def conda(self) -> list[CondaPackage]:
        found = re.findall(r"^# conda (\S+) (\S+) sha256:(\w+)", self.text, re.MULTILINE)
        return [CondaPackage(*fields) for fields in found]

    @property
    def names(self) -> list[str]:
        """Returns the names of the lock's wheels."""
        return re.findall(r"^[\w.-]+", self.text, re.MULTILINE)

    def without(self, unwanted: Callable[[str], bool]) -> "Lock":
        """Returns the lock without the wheels whose first word, such as numpy==1.26.4, is unwanted."""
        return Lock("".join(line for line in self.text.splitlines(True) if not unwanted(line.split()[0])))


def lock_of(build: Build, extra: str | None = None) -> Lock:
    """Returns the build's lock, which is made now if it has none. Raises Unavailable or Broken."""
    if lock := existing_lock(build, extra):
        return lock
    if not existing_lock(build):
        refresh_lock(build)
    lock = Lock(_lock_path(build).read_text(encoding="utf-8"))
    if extra and extra not in lock.names:
        raise Unavailable(f"{build.id} has no {extra}. Add it to the build's `requires` in matrix.toml.")
    return lock


def existing_lock(build: Build, extra: str | None = None) -> Lock | None:
    if not build.source:
        raise Unavailable(f"No binary of TVM {build.id} is published. {build.how_to_get}")
    plain = _lock_path(build)
    whole = plain.with_name(f"{plain.stem}+{extra}.txt")
    if extra and whole.exists():
        return Lock(whole.read_text(encoding="utf-8"))
    lock = _read(plain)
    return lock if lock and (not extra or extra in lock.names) else None


def has_lock_with(build: Build, extra: str | None) -> bool:
    return build.is_locked and existing_lock(build, extra) is not None


def refresh_lock(build: Build) -> Path:
    conda = solve_conda([f"python={build.python}", *build.conda], build.channels) if build.conda else []
    wheels = resolve([*build.wheels, *build.requires], build.python, build)
    return write_lock(_lock_path(build), wheels.text + "".join(f"{line}\n" for line in conda))


def is_shipped(build: Build) -> bool:
    """Whether the build's lock is one of the catalog's, and not one that is made on first use."""
    listed = catalog().get(build.id)
    return bool(listed and listed.source and listed.tested and _wishes(listed) == _wishes(build))


def tool_lock(name: str) -> Lock:
    """Returns the conda packages of the compiler, or of a Python such as python-3.11."""
    return _read(_tool_path(name)) or Lock(refresh_tool_lock(name).read_text(encoding="utf-8"))


def refresh_tool_lock(name: str) -> Path:
    lines = solve_conda(_COMPILER_SPECS if name == COMPILER else [name.replace("-", "=")])
    return write_lock(_tool_path(name), "\n".join(["# Written by `nox -s lock`.", *lines, ""]))


def shipped_tools() -> list[str]:
    return [COMPILER, *sorted({f"python-{build.python}" for build in catalog().values()})]


def resolve(
    requirements: list[str],
    python: str,
    build: Build,
    prefer: Mapping[str, str] | None = None,
    options: Sequence[str] = (),
) -> Lock:
    """`build` adds its index and folders. A version in `prefer` is kept if it can be. `options` are uv's."""
    with temporary_folder() as folder:
        env = uv_environment(build)
        if prefer:
            # uv keeps the versions that it finds in its output file.
            pins = folder / "pins.txt"
            pins.write_text("".join(f"{name}=={version}\n" for name, version in prefer.items()))
            _compiled(requirements, python, [f"--output-file={pins}", "--no-annotate"], env)
            requirements = pins.read_text().splitlines()
        text = _compiled(requirements, python, ["--format=pylock.toml", *options], env)
    lines = [f"# Written by `nox -s lock` for Python {python} on {PLATFORM}."]
    return Lock("\n".join([*lines, *map(_line, tomllib.loads(text).get("packages", ())), ""]))


def _compiled(requirements: Sequence[str], python: str, options: list[str], env: dict[str, str]) -> str:
    done = compile_requirements(requirements, python, options, env)
    if done.returncode:
        raise Broken(redact(f"Could not lock the packages for Python {python}:\n{done.stderr.strip()}"))
    return done.stdout


def _line(package: dict[str, Any]) -> str:
    archive = package.get("archive")
    files = [archive] if archive else package.get("wheels", [])
    if not files or not all("sha256" in file.get("hashes", {}) for file in files):
        raise Broken(f"Could not lock {package['name']}: it has no wheel with a SHA-256 hash.")
    pin = f"=={package['version']}"
    if archive:
        pin = f" @ {archive.get('url') or Path('/', archive['path']).as_uri()}"
    hashes = " ".join(f"--hash=sha256:{file['hashes']['sha256']}" for file in files)
    return f"{package['name']}{pin} {hashes}  # {max(file.get('size', 0) for file in files)} bytes"


def _wishes(build: Build) -> object:
    return build.python, build.wheels, build.requires, build.conda, build.channels, build.find_links


def _lock_path(build: Build) -> Path:
    if is_shipped(build):
        return LOCKS / f"{build.id}.txt"
    # A wheel that is rebuilt or added on this disk is locked anew.
    places = [Path(text) for text in (*build.wheels, *build.find_links) if text.startswith("/")]
    wheels = [file for place in places for file in (place.glob("*.whl") if place.is_dir() else [place])]
    stamps = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in wheels)
    return _own_locks() / f"{build.id}-{digest(_wishes(build), redact(build.index or ''), stamps)[:12]}.txt"


def _tool_path(name: str) -> Path:
    return (LOCKS if name in shipped_tools() else _own_locks()) / f"{name}.txt"


def _own_locks() -> Path:
    return read_config().locks or cache_folder() / "locks"


def _read(path: Path) -> Lock | None:
    """Returns None for a lock that is missing, or is damaged and lists no package, so it is made again."""
    lock = Lock(path.read_text(encoding="utf-8", errors="replace")) if path.exists() else None
    return lock if lock and (lock.names or lock.conda) else None


def write_lock(path: Path, text: str) -> Path:
    try:
        write_text(path, text)
    except OSError as error:
        raise Broken(f"Could not write {path}: {error.strerror}") from error
    return path
