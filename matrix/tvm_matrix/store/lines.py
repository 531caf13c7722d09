"""A file of observations: zstd-compressed JSON lines."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import zstandard
from pydantic import ValidationError

from tvm_matrix.errors import BadInput
from tvm_matrix.files import add_to_digest
from tvm_matrix.model import FORMAT, BuildInfo, CaseInfo, CellKey, Expectation, Frozen, Observation, Record
from tvm_matrix.store.limits import Allowance, padding

# Long enough to find one case's outputs again in the cells of the other builds.
_WINDOW_LOG = 24


class Line(Frozen):
    """One line of the record: a header, a build, a case, a cell, or the end mark."""

    format: int | None = None
    shard: str | None = None
    build: BuildInfo | None = None
    case: CaseInfo | None = None
    expectation: Expectation | None = None
    cell: CellKey | None = None
    observation: Observation | None = None  # a cell without one is pending
    end: bool = False

    @property
    def build_id(self) -> str | None:
        return self.build.id if self.build else self.cell.build if self.cell else None


def write_lines(file: BinaryIO, lines: Iterable[Line], level: int) -> None:
    settings = zstandard.ZstdCompressionParameters.from_level(
        level, window_log=_WINDOW_LOG, write_checksum=True
    )
    expanded = 0
    with zstandard.ZstdCompressor(compression_params=settings).stream_writer(file, closefd=False) as stream:
        for data in map(encoded, lines):
            stream.write(data)
            expanded += len(data)
    file.write(padding(expanded, file.tell()))


def encoded(line: Line) -> bytes:
    # Defaults are left out, so format 1's may never change. tests/promises pins them.
    return line.model_dump_json(exclude_defaults=True).encode() + b"\n"


def record_lines(record: Record) -> Iterator[Line]:
    yield Line(format=FORMAT, shard=record.shard)
    yield from (Line(build=build) for build in record.builds.values())
    cells: dict[str, list[CellKey]] = {case: [] for case in record.cases}
    for key in sorted([*record.observations, *record.pending]):
        cells[key.case].append(key)
    for case in record.cases.values():
        yield Line(case=case, expectation=record.expectations.get(case.id))
        yield from (Line(cell=key, observation=record.observations.get(key)) for key in cells[case.id])
    yield Line(end=True)


@contextmanager
def reading_lines(
    path: Path, allowance: Allowance | None = None, digest_start: str | None = None
) -> Iterator[tuple[Line, Iterator[Line]]]:
    """The header, and the other lines. A ValueError within the block also counts as damage.

    With `digest_start`, so do lines whose digest begins otherwise.
    """
    try:
        with path.open("rb") as file:
            stream = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file))
            lines = (allowance or Allowance()).lines(path, stream, path.stat().st_size)
            if digest_start:
                lines = _checked(lines, digest_start)
            header = next(lines, b"")
            check_format(path, header)
            yield Line.model_validate_json(header), map(Line.model_validate_json, lines)
    except (OSError, ValueError, zstandard.ZstdError) as error:
        raise damaged(path, error) from error


def _checked(lines: Iterable[bytes], digest_start: str) -> Iterator[bytes]:
    state = hashlib.sha256()
    for line in lines:
        add_to_digest(state, line)
        yield line
    if not state.hexdigest().startswith(digest_start):
        raise ValueError("its content is not what its name says, so another file has taken its place")


def assemble(record: Record, lines: Iterable[Line]) -> Record:
    """Adds what the lines hold to the record."""
    pending, ended = set(record.pending), False
    for line in lines:
        ended = line.end
        if line.build:
            record.builds[line.build.id] = line.build
        elif line.case:
            record.cases[line.case.id] = line.case
            if line.expectation:
                record.expectations[line.case.id] = line.expectation
        elif line.cell and (line.cell.case not in record.cases or line.cell.build not in record.builds):
            raise ValueError(f"the cell {' '.join(line.cell)} has no case or no build")
        elif line.cell and line.observation and line.cell.case not in record.expectations:
            raise ValueError(f"the cell {' '.join(line.cell)} has no expectation")
        elif line.cell and line.observation:
            record.observations[line.cell] = line.observation
        elif line.cell:
            pending.add(line.cell)
    if not ended:
        raise ValueError("it is cut short")
    return record._replace(pending=frozenset(pending - record.observations.keys()))


def check_format(path: Path, document: bytes) -> None:
    content = json.loads(document)
    written = content.get("format") if isinstance(content, dict) else None
    if isinstance(written, int) and written > FORMAT:
        raise BadInput(
            f"{path} has format {written}, newer than this tvm-matrix reads ({FORMAT}). Upgrade it."
        )
    if written != FORMAT:
        raise ValueError("it has no known format number")


def damaged(path: Path, error: Exception) -> BadInput:
    if isinstance(error, OSError):
        return BadInput(f"{path}: {error.strerror}")
    cause = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
    return BadInput(f"{path} is damaged: {cause}")
