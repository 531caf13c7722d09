"""A file of observations: zstd-compressed JSON lines. docs/results.md describes the formats."""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import zstandard
from pydantic import NonNegativeInt, ValidationError
from pydantic_core import to_json

from tvm_matrix.errors import BadInput
from tvm_matrix.files import add_to_digest
from tvm_matrix.model import (
    BuildInfo,
    CaseInfo,
    Cell,
    CellKey,
    ColumnKey,
    Entry,
    Expectation,
    Frozen,
    Observation,
    Row,
)
from tvm_matrix.store.limits import Allowance

FORMAT = 2
# This window is long enough to find one case's outputs again in the cells of the other builds.
_WINDOW_LOG = 24
_RANGES_IN_A_LINE = 100_000


class Line(Frozen):
    """One line: a header, a build, a case, a cell, a span of cells, or the end mark."""

    format: int | None = None
    shard: str | None = None
    build: BuildInfo | None = None
    case: CaseInfo | None = None
    expectation: Expectation | None = None
    cell: CellKey | None = None
    # A span's cells are in this column, and in these ranges of the cases in the order of their ids.
    column: ColumnKey | None = None
    ranges: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = ()
    # A cell or a span that has neither of these two is pending.
    observation: Observation | None = None
    verdict: Cell | None = None
    end: bool = False


class Spans:
    """Gathers the cells that say the same of many cases, so that each statement is stored once.

    Those are the cells of a frontend that a build lacks, and the pending ones.
    """

    def __init__(self, builds: Iterable[BuildInfo]) -> None:
        self._frontends = {build.id: build.frontends for build in builds}
        self._ranges: defaultdict[tuple[ColumnKey, bytes | None], list[list[int]]] = defaultdict(list)

    def take(self, position: int, column: ColumnKey, entry: Entry) -> bool:
        """Takes the cell of the case at this position, if it is such a cell. Positions must not decrease."""
        is_absent = column.frontend not in (self._frontends[column.build] or [column.frontend])
        if entry.final or not (is_absent or entry.is_pending):
            return False
        ranges = self._ranges[column, entry.stored]
        if ranges and ranges[-1][1] == position:
            ranges[-1][1] += 1
        else:
            ranges.append([position, position + 1])
        return True

    def lines(self) -> Iterator[bytes]:
        for (column, stored), ranges in self._ranges.items():
            for start in range(0, len(ranges), _RANGES_IN_A_LINE):
                some = to_json(ranges[start : start + _RANGES_IN_A_LINE])
                yield _joined(column=to_json(column), ranges=some, observation=stored)


def encoded(line: Line) -> bytes:
    # Defaults are left out, so they may never change. tests/promises pins them.
    return line.model_dump_json(exclude_defaults=True).encode() + b"\n"


def case_line(row: Row) -> bytes:
    return _joined(case=row.case.model_dump_json(exclude_defaults=True).encode(), expectation=row.expected)


def cell_line(case: str, column: ColumnKey, entry: Entry) -> bytes:
    verdict = (
        entry.cell.model_dump_json(exclude_defaults=True).encode() if entry.final and entry.cell else None
    )
    return _joined(cell=to_json((case, *column)), observation=entry.stored, verdict=verdict)


def _joined(**fields: bytes | None) -> bytes:
    """A line from fields that are JSON already."""
    return b"{%s}\n" % b",".join(b'"%s":%s' % (name.encode(), text) for name, text in fields.items() if text)


def matrix_lines(builds: Sequence[BuildInfo], shard: str | None, rows: Iterable[Row]) -> Iterator[bytes]:
    yield encoded(Line(format=FORMAT, shard=shard))
    yield from (encoded(Line(build=build)) for build in builds)
    spans = Spans(builds)
    for position, row in enumerate(rows):
        yield case_line(row)
        for column, entry in sorted(row.entries.items()):
            if not spans.take(position, column, entry):
                yield cell_line(row.case.id, column, entry)
    yield from spans.lines()
    yield encoded(Line(end=True))


def write_lines(file: BinaryIO, lines: Iterable[bytes], level: int, is_alone: bool = True) -> None:
    settings = zstandard.ZstdCompressionParameters.from_level(
        level, window_log=_WINDOW_LOG, write_checksum=True
    )
    allowance = Allowance()
    with zstandard.ZstdCompressor(compression_params=settings).stream_writer(file, closefd=False) as stream:
        for line in lines:
            stream.write(line)
            allowance.count(line)
    file.write(allowance.padding(file.tell(), is_alone))


@contextmanager
def reading_lines(
    path: Path, allowance: Allowance, digest_start: str | None = None
) -> Iterator[Iterator[bytes]]:
    """The file's lines, its header first. A ValueError within the block also counts as damage.

    With `digest_start`, so do lines whose digest begins otherwise.
    """
    try:
        with path.open("rb") as file:
            stream = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file))
            yield _checked(path, allowance.lines(path, stream, path.stat().st_size), digest_start)
    except (OSError, ValueError, zstandard.ZstdError) as error:
        raise damaged(path, error) from error


def _checked(path: Path, lines: Iterator[bytes], digest_start: str | None) -> Iterator[bytes]:
    state, line = hashlib.sha256(), next(lines, b"")
    check_format(path, line, FORMAT)
    for line in chain([line], lines):  # noqa: B020 - the last line is needed after the loop
        if digest_start:
            add_to_digest(state, line)
        yield line
    if not Line.model_validate_json(line).end:
        raise ValueError("it is cut short")
    if digest_start and not state.hexdigest().startswith(digest_start):
        raise ValueError("its content is not what its name says, so another file has taken its place")


def check_format(path: Path, document: bytes, newest: int) -> None:
    content = json.loads(document)
    written = content.get("format") if isinstance(content, dict) else None
    if isinstance(written, int) and written > newest:
        raise BadInput(
            f"{path} has format {written}, newer than this tvm-matrix reads ({newest}). Upgrade it."
        )
    if written not in range(1, newest + 1):
        raise ValueError("it has no known format number")


def damaged(path: Path, error: Exception) -> BadInput:
    if isinstance(error, OSError):
        return BadInput(f"{path}: {error.strerror}")
    cause = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
    return BadInput(f"{path} is damaged: {cause}")
