"""A results folder: the observations of a run, and the results.json judged from them."""

import io
import json
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import zstandard
from pydantic import ValidationError

from matrix.errors import BadInput
from matrix.files import digest, replacing
from matrix.model import (
    FORMAT,
    BuildInfo,
    CaseInfo,
    CellKey,
    Expectation,
    Frozen,
    Observation,
    Record,
    Results,
)

RECORD_FILE = "observations.jsonl.zst"
RESULTS_FILE = "results.json"
MAX_LINE_BYTES = 512 * 2**20
MAX_RESULTS_BYTES = 2**30
# Long enough to find one case's outputs again in the cells of the other builds.
_WINDOW_LOG = 24


class _Line(Frozen):
    """One line of the record: a header, a build, a case, a cell, or the end mark."""

    format: int | None = None
    shard: str | None = None
    build: BuildInfo | None = None
    case: CaseInfo | None = None
    expectation: Expectation | None = None
    cell: CellKey | None = None
    observation: Observation | None = None  # a cell without one is pending
    end: bool = False


def write_record(folder: Path, record: Record, level: int = 3) -> None:
    settings = zstandard.ZstdCompressionParameters.from_level(
        level, window_log=_WINDOW_LOG, write_checksum=True
    )
    compressor = zstandard.ZstdCompressor(compression_params=settings)
    with replacing(folder / RECORD_FILE) as file, compressor.stream_writer(file, closefd=False) as stream:
        for line in _lines(record):
            stream.write(line.model_dump_json(exclude_defaults=True).encode() + b"\n")


def _lines(record: Record) -> Iterator[_Line]:
    yield _Line(format=FORMAT, shard=record.shard)
    yield from (_Line(build=build) for build in record.builds.values())
    cells: dict[str, list[CellKey]] = {case: [] for case in record.cases}
    for key in sorted([*record.observations, *record.pending]):
        cells[key.case].append(key)
    for case in record.cases.values():
        yield _Line(case=case, expectation=record.expectations[case.id])
        yield from (_Line(cell=key, observation=record.observations.get(key)) for key in cells[case.id])
    yield _Line(end=True)


def read_record(folder: Path, only_builds: Container[str] | None = None) -> Record:
    with _reading(folder) as (header, lines):
        if only_builds is not None:
            lines = (line for line in lines if (name := _build_of(line)) is None or name in only_builds)
        return _assemble(header.shard, lines)


def read_builds(folder: Path) -> dict[str, BuildInfo]:
    """The record's builds, without the time that reading its cells takes."""
    with _reading(folder) as (_, lines):
        return {line.build.id: line.build for line in takewhile(lambda line: line.build, lines) if line.build}


def _build_of(line: _Line) -> str | None:
    return line.build.id if line.build else line.cell.build if line.cell else None


@contextmanager
def _reading(folder: Path) -> Iterator[tuple[_Line, Iterator[_Line]]]:
    path = folder / RECORD_FILE
    try:
        with path.open("rb") as file:
            stream = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file))
            lines = iter(lambda: stream.readline(MAX_LINE_BYTES), b"")
            header = next(lines, b"")
            _check_format(path, header)
            yield _Line.model_validate_json(header), map(_Line.model_validate_json, lines)
    except FileNotFoundError:
        raise BadInput(f"{folder} has no {RECORD_FILE}. Give a folder that `tvm-matrix run` wrote.") from None
    except (OSError, ValueError, zstandard.ZstdError) as error:
        raise _damaged(path, error) from error


def record_digest(folder: Path) -> str:
    return digest((folder / RECORD_FILE).read_bytes())


def _assemble(shard: str | None, lines: Iterable[_Line]) -> Record:
    record, pending, ended = Record({}, {}, {}, {}), set(), False
    for line in lines:
        ended = line.end
        if line.build:
            record.builds[line.build.id] = line.build
        elif line.case and line.expectation:
            record.cases[line.case.id] = line.case
            record.expectations[line.case.id] = line.expectation
        elif line.cell and (line.cell.case not in record.cases or line.cell.build not in record.builds):
            raise ValueError(f"the cell {' '.join(line.cell)} has no case or no build")
        elif line.cell and line.observation:
            record.observations[line.cell] = line.observation
        elif line.cell:
            pending.add(line.cell)
    if not ended:
        raise ValueError("it is cut short")
    return record._replace(pending=frozenset(pending - record.observations.keys()), shard=shard)


def write_results(folder: Path, results: Results) -> None:
    """One item a line, so that the file can be searched and diffed."""
    header = results.model_dump_json(exclude={"builds", "cases", "cells"})
    with replacing(folder / RESULTS_FILE) as stream:
        stream.write(header[:-1].encode())
        for name, items in (("builds", results.builds), ("cases", results.cases), ("cells", results.cells)):
            stream.write(f',\n"{name}":['.encode())
            for index, item in enumerate(items):
                stream.write((b",\n" if index else b"\n") + item.model_dump_json().encode())
            stream.write(b"]")
        stream.write(b"}\n")


def read_results(folder: Path) -> Results:
    path = folder / RESULTS_FILE
    try:
        if path.stat().st_size > MAX_RESULTS_BYTES:
            raise BadInput(f"{path}: larger than the limit of {MAX_RESULTS_BYTES >> 30} GiB")
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        try:
            results = Results.model_validate_json(data)
        except ValidationError:
            _check_format(path, data)
            raise
        _check_references(results)
    except FileNotFoundError:
        raise BadInput(
            f"{folder} has no {RESULTS_FILE}. Give a folder that `tvm-matrix run` wrote."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise _damaged(path, error) from error
    return results


def _check_references(results: Results) -> None:
    builds, cases = {build.id for build in results.builds}, {case.id for case in results.cases}
    seen = set()
    for cell in results.cells:
        if cell.build not in builds or cell.case not in cases:
            raise ValueError(f"the cell {' '.join(cell.key)} has no case or no build")
        if cell.key in seen:
            raise ValueError(f"the cell {' '.join(cell.key)} appears twice")
        seen.add(cell.key)


def _check_format(path: Path, document: bytes) -> None:
    content = json.loads(document)
    written = content.get("format") if isinstance(content, dict) else None
    if isinstance(written, int) and written > FORMAT:
        raise BadInput(
            f"{path} has format {written}, newer than this tvm-matrix reads ({FORMAT}). Upgrade it."
        )
    if written != FORMAT:
        raise ValueError("it has no known format number")


def _damaged(path: Path, error: Exception) -> BadInput:
    if isinstance(error, OSError):
        return BadInput(f"{path}: {error.strerror}")
    cause = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
    return BadInput(f"{path} is damaged: {cause}")
