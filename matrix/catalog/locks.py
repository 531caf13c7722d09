"""Locks: every package of a build by name, exact version and hash."""

import re
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from matrix.catalog.builds import Build
from matrix.errors import Broken, Unavailable
from matrix.files import write_text

LOCKS = Path(__file__).with_name("locks")
PLATFORM = "x86_64-manylinux_2_36"


@dataclass(frozen=True)
class Lock:
    """A requirements file with hashes."""

    text: str

    @property
    def download_bytes(self) -> int:
        return sum(int(size) for size in re.findall(r"# (\d+) bytes", self.text))


def lock_of(build: Build, extra: str | None = None) -> Lock:
    if not build.source:
        raise Unavailable(f"No binary of TVM {build.id} is published. {build.how_to_get}")
    path = _lock_path(build, extra)
    if not path.exists():
        raise Unavailable(f"{build.id} has no lock that includes {extra or 'TVM'}.")
    return Lock(path.read_text())


def refresh_lock(build: Build) -> Path:
    path = _lock_path(build, None)
    write_text(path, resolve([*build.wheels, *build.requires], build.python).text)
    return path


def _lock_path(build: Build, extra: str | None) -> Path:
    return LOCKS / (f"{build.id}+{extra}.txt" if extra else f"{build.id}.txt")


def resolve(requirements: list[str], python: str) -> Lock:
    command = [find_uv_bin(), "pip", "compile", "-", "--quiet", "--format=pylock.toml", "--only-binary=:all:"]
    command += [f"--python-version={python}", f"--python-platform={PLATFORM}"]
    done = subprocess.run(command, input="\n".join(requirements), capture_output=True, text=True)
    if done.returncode:
        raise Broken(f"Could not lock {', '.join(requirements)}:\n{done.stderr}")
    lines = [f"# Written by `nox -s lock` for Python {python} on {PLATFORM}."]
    for package in tomllib.loads(done.stdout)["packages"]:
        wheels = package["wheels"]
        hashes = " ".join(f"--hash=sha256:{wheel['hashes']['sha256']}" for wheel in wheels)
        size = max(wheel.get("size", 0) for wheel in wheels)
        lines.append(f"{package['name']}=={package['version']} {hashes}  # {size} bytes")
    return Lock("\n".join(lines) + "\n")
