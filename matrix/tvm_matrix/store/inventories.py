"""The inventories of builds' Python names, as packed bytes under their digest.

They wait in the cache, and a results folder has a copy of those of its builds.
"""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from tvm_matrix.files import cache_folder, digest, replacing
from tvm_matrix.model import BuildInfo
from tvm_matrix.store.output_folder import OutputFolder

FOLDER = "names"
_SUFFIX = ".json.zst"
# A real one is about 200 kB.
_MAX_BYTES = 8 << 20


def keep(data: bytes) -> str:
    """Returns the key. Raises OSError."""
    key = digest(data)
    with replacing(cache_folder() / _name_of(key)) as stream:
        stream.write(data)
    return key


def kept(key: str) -> bytes | None:
    return _read(cache_folder(), key)


def copy_into(folder: OutputFolder, builds: Iterable[BuildInfo]) -> None:
    for build in builds:
        if build.names and (data := kept(build.names)):
            name = _name_of(build.names)
            if _read(folder.path, build.names):
                folder.adopt([name])
            with folder.writing(name) as stream:
                stream.write(data)


def take_from(folder: Path) -> None:
    for path in (folder / FOLDER).glob(f"*{_SUFFIX}"):
        key = path.name.removesuffix(_SUFFIX)
        if not kept(key) and (data := _read(folder, key)):
            with contextlib.suppress(OSError):
                keep(data)


def _name_of(key: str) -> str:
    return f"{FOLDER}/{key}{_SUFFIX}"


def _read(folder: Path, key: str) -> bytes | None:
    """A file that is missing or damaged counts as none."""
    path = folder / _name_of(key)
    with contextlib.suppress(OSError):
        if re.fullmatch("[0-9a-f]+", key) and path.is_file() and path.stat().st_size < _MAX_BYTES:
            data = path.read_bytes()
            return data if digest(data) == key else None
    return None
