"""This module unpacks what people attach to a report, within limits and never outside the folder given."""

import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from tvm_matrix.errors import BadInput

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MEMBERS = 2000
# Weights hardly shrink, and zeros shrink a thousandfold. Up to this size, any ratio is accepted.
_ALWAYS_ALLOWED_BYTES, _MAX_RATIO = 256 * 2**20, 100
_TARS = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
SUFFIXES = (".zip", ".gz", *_TARS)


def unpack(archive: Path, folder: Path) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(_ALWAYS_ALLOWED_BYTES, archive.stat().st_size * _MAX_RATIO))
    room = limit
    try:
        for count, (name, stream) in enumerate(_members(archive), 1):
            inside = PurePosixPath(name.replace("\\", "/"))
            if inside.is_absolute() or ".." in inside.parts:
                raise BadInput(f"{archive}: '{name}' would be written outside the archive's folder")
            if count > MAX_MEMBERS:
                raise BadInput(f"{archive}: past the limit of {MAX_MEMBERS} files in an archive")
            (folder / inside).parent.mkdir(parents=True, exist_ok=True)
            with stream, (folder / inside).open("wb") as file:
                while piece := stream.read(2**20):
                    room -= file.write(piece)
                    if room < 0:
                        raise BadInput(
                            f"{archive}: it unpacks to more than {limit >> 20} MiB, the limit for its size. "
                            "If you trust it, unpack it yourself."
                        )
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        tarfile.TarError,
    ) as error:
        raise BadInput(f"{archive}: cannot be unpacked: {error}") from error


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    """Yields only the archive's plain files, because a link could lead anywhere."""
    name = archive.name.lower()
    if name.endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir() and not stat.S_ISLNK(entry.external_attr >> 16):
                    yield entry.filename, zipped.open(entry)
    elif name.endswith(_TARS):
        with tarfile.open(archive) as tarred:
            for member in tarred:
                if member.isfile() and (stream := tarred.extractfile(member)):
                    yield member.name, stream
    else:
        yield archive.stem, gzip.GzipFile(archive)
