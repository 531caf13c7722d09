"""Resolves conda packages to files and hashes."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tvm_matrix.catalog.config import read_config
from tvm_matrix.catalog.index import redact
from tvm_matrix.errors import Broken
from tvm_matrix.files import cache_folder

CONDA_FORGE = "conda-forge"
# Old Pythons bring these along. A build that needs one locks its wheel.
_INSTALLERS = ("pip", "setuptools", "wheel")


@dataclass(frozen=True)
class CondaPackage:
    channel: str
    file: str
    sha256: str


def solve_conda(specs: Sequence[str], channels: Sequence[str] = ()) -> list[str]:
    """Returns the lines of a lock for these specs. They are comments to pip and uv."""
    names = list(dict.fromkeys([*channels, CONDA_FORGE]))
    try:
        packages = run_rattler(
            "solve", channels=[*map(_mirrored, names)], specs=specs, cache=str(conda_cache() / "index")
        )
    except Broken as error:
        raise Broken(f"Could not lock {', '.join(specs)}: {error}") from None
    return sorted(
        f"# conda {names[package['channel']]} {package['file']} sha256:{package['sha256']}"
        f"  # {package['size']} bytes"
        for package in packages
        if package["name"] not in _INSTALLERS
    )


def channel_url(channel: str) -> str:
    place = _mirrored(channel)
    return place.rstrip("/") + "/" if "://" in place else str(run_rattler("locate", channel=place))


def conda_cache() -> Path:
    return cache_folder() / "conda"


def run_rattler(job: str, **arguments: object) -> Any:
    command = [sys.executable, "-P", str(Path(__file__).with_name("rattler_job.py")), job]
    done = subprocess.run(command, input=json.dumps(arguments), capture_output=True, text=True)
    if done.returncode:
        raise Broken(redact(done.stderr.strip()[-1500:]))
    return json.loads(done.stdout)


def _mirrored(channel: str) -> str:
    return read_config().conda_channel if channel == CONDA_FORGE else channel
