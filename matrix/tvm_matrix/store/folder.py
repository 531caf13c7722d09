"""A results folder: the observations of a run, and the results.json judged from them."""

from collections.abc import Container
from itertools import takewhile
from pathlib import Path

from pydantic import ValidationError

from tvm_matrix.errors import BadInput
from tvm_matrix.files import digest
from tvm_matrix.model import (
    BuildInfo,
    Record,
    Results,
)
from tvm_matrix.store import archive_files, name_records
from tvm_matrix.store.lines import assemble, check_format, damaged, reading_lines, record_lines, write_lines
from tvm_matrix.store.output_folder import OutputFolder

RECORD_FILE = "observations.jsonl.zst"
RESULTS_FILE = "results.json"
MAX_RESULTS_BYTES = 2**30


def has_record(folder: Path) -> bool:
    return (folder / RECORD_FILE).exists() or (folder / archive_files.INDEX_FILE).exists()


def has_results(folder: Path) -> bool:
    return has_record(folder) or (folder / RESULTS_FILE).exists()


def has_archive(folder: Path) -> bool:
    """Whether the folder has an archive's index, and not merely a file of that name."""
    try:
        archive_files.read_index(folder)
    except BadInput:
        return False
    return True


def stored_files(folder: Path) -> list[str]:
    """The files that hold the folder's results."""
    archive = (
        [archive_files.INDEX_FILE, *archive_files.read_index(folder).files] if has_archive(folder) else []
    )
    single = RECORD_FILE if has_record(folder) else RESULTS_FILE
    return [name for name in (single, *archive, *own_verdicts(folder)) if (folder / name).exists()]


def own_verdicts(folder: Path) -> list[str]:
    """The name of results.json, if it says that it was judged from the folder's observations."""
    if not (has_record(folder) and (folder / RESULTS_FILE).is_file()):
        return []
    with (folder / RESULTS_FILE).open("rb") as file:
        header = file.readline(4096)
    return [RESULTS_FILE] if f'"observations":"{record_digest(folder)}"'.encode() in header else []


def write_record(folder: OutputFolder, record: Record, level: int = 3) -> None:
    name_records.copy_into(folder, record.builds.values())
    with folder.writing(RECORD_FILE) as file:
        write_lines(file, record_lines(record), level)


def write_archive(folder: OutputFolder, record: Record, level: int = 19) -> int:
    """The record in many small files, in place of one. Returns their size."""
    name_records.copy_into(folder, record.builds.values())
    size = archive_files.write(folder, record, level)
    folder.remove([RECORD_FILE])
    return size


def read_record(folder: str | Path, only_builds: Container[str] | None = None) -> Record:
    """From one file, or from an archive's many."""
    folder = Path(folder)
    name_records.take_from(folder)
    if _is_archive(folder):
        return archive_files.read(folder, only_builds)
    with reading_lines(_record_file(folder)) as (header, lines):
        if only_builds is not None:
            lines = (line for line in lines if line.build_id is None or line.build_id in only_builds)
        return assemble(Record({}, {}, {}, {}, shard=header.shard), lines)


def read_builds(folder: Path) -> dict[str, BuildInfo]:
    """The record's builds, without the time that reading its cells takes."""
    if _is_archive(folder):
        return {build.id: build for build in archive_files.read_index(folder).builds}
    with reading_lines(_record_file(folder)) as (_, lines):
        return {line.build.id: line.build for line in takewhile(lambda line: line.build, lines) if line.build}


def record_digest(folder: Path) -> str:
    return digest((folder / (archive_files.INDEX_FILE if _is_archive(folder) else RECORD_FILE)).read_bytes())


def _is_archive(folder: Path) -> bool:
    return has_record(folder) and not (folder / RECORD_FILE).exists()


def _record_file(folder: Path) -> Path:
    if not has_record(folder):
        raise BadInput(f"{folder} has no {RECORD_FILE}. Give a folder that `tvm-matrix run` wrote.")
    return folder / RECORD_FILE


def write_results(folder: OutputFolder, results: Results) -> None:
    """One item a line, so that the file can be searched and diffed."""
    header = results.model_dump_json(exclude={"builds", "cases", "cells"})
    with folder.writing(RESULTS_FILE) as stream:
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
            check_format(path, data)
            raise
        _check_references(results)
    except FileNotFoundError:
        raise BadInput(
            f"{folder} has no {RESULTS_FILE}. Give a folder that `tvm-matrix run` wrote."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path, error) from error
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
