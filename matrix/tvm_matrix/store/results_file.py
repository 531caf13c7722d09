"""results.json, which is written and read a cell at a time."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from tvm_matrix.catalog.builds import release_order
from tvm_matrix.errors import BadInput
from tvm_matrix.model import BuildInfo, CaseInfo, Cell, Results
from tvm_matrix.store.lines import check_format, damaged
from tvm_matrix.store.output_folder import OutputFolder
from tvm_matrix.store.verdicts import Header, Verdicts, VerdictsWriter

RESULTS_FILE = "results.json"
# Only a file in another layout than ours is read whole, and so has a limit.
MAX_WHOLE_BYTES = 2**30
_NO_ITEMS = b'"builds":[],"cases":[],"cells":[]}'


def write_results(folder: OutputFolder, verdicts: Verdicts, observations: str | None) -> None:
    """Writes one item a line, so that the file can be searched, diffed and read in pieces."""
    start = verdicts.results(()).model_copy(update={"observations": observations})
    lists: dict[str, Iterable[BaseModel]] = {
        "builds": start.builds,
        "cases": start.cases,
        "cells": verdicts.cells(),
    }
    with folder.writing(RESULTS_FILE) as stream:
        stream.write(start.model_dump_json(exclude=set(lists))[:-1].encode())
        for name, items in lists.items():
            stream.write(f',\n"{name}":['.encode())
            for index, item in enumerate(items):
                stream.write((b",\n" if index else b"\n") + item.model_dump_json().encode())
            stream.write(b"]")
        stream.write(b"}\n")


def read_start(folder: Path) -> Results | None:
    """What the file says besides its lists, or None if there is no such file."""
    path = folder / RESULTS_FILE
    try:
        with contextlib.suppress(ValueError), path.open("rb") as file:
            return _start(file)
        return _read_whole(path)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path, error) from error


def read_results(folder: Path, expectation_digests: Mapping[str, str | None]) -> Verdicts:
    path = folder / RESULTS_FILE
    try:
        with contextlib.suppress(ValueError), path.open("rb") as file:
            start = _start(file)
            builds = tuple(map(BuildInfo.model_validate_json, _items(file, "builds")))
            cases = tuple(map(CaseInfo.model_validate_json, _items(file, "cases")))
            cells = map(Cell.model_validate_json, _items(file, "cells", ending=b"]}"))
            return _stored(
                start.model_copy(update={"builds": builds, "cases": cases}), cells, expectation_digests
            )
        whole = _read_whole(path)
        return _stored(whole, whole.cells, expectation_digests)
    except FileNotFoundError:
        raise BadInput(
            f"{folder} has no {RESULTS_FILE}. Give a folder that `tvm-matrix run` wrote."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path, error) from error


def _start(file: BinaryIO) -> Results:
    return Results.model_validate_json(file.readline(4096) + _NO_ITEMS)


def _items(file: BinaryIO, name: str, ending: bytes = b"],") -> Iterator[bytes]:
    """The lines of one list. Raises ValueError if they are not in our layout."""
    opening, line = f'"{name}":['.encode(), file.readline().rstrip()
    if line == opening + ending:
        return
    while line == opening or line.endswith(b"},"):
        line = file.readline().rstrip()
        yield line.removesuffix(ending).removesuffix(b",")
    if not line.endswith(b"}" + ending):
        raise ValueError("it is in another layout")


def _read_whole(path: Path) -> Results:
    if path.stat().st_size > MAX_WHOLE_BYTES:
        raise BadInput(
            f"{path} is damaged, or is not in the layout that tvm-matrix writes. "
            f"In another layout, the limit is {MAX_WHOLE_BYTES >> 30} GiB."
        )
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        return Results.model_validate_json(data)
    except ValidationError:
        check_format(path, data, 1)
        raise


def _stored(
    results: Results, cells: Iterable[Cell], expectation_digests: Mapping[str, str | None]
) -> Verdicts:
    writer = VerdictsWriter()
    for name, case in sorted({case.id: case for case in results.cases}.items()):
        writer.add_case(case, expectation_digests.get(name))
    for cell in cells:
        writer.add_cell(cell)
    builds = tuple(sorted(results.builds, key=release_order))
    header = Header(builds=builds, shard=results.shard, pending=results.pending, judge=results.judge)
    return writer.finish(header)
