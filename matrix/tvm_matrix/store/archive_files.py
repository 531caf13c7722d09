"""A record as an index and many small files, so that adding a run changes little in git.

Each file is named by its content. So an unchanged part keeps its file, and writing the index switches
from the old files to the new ones at once.
"""

import io
from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from tvm_matrix.errors import BadInput
from tvm_matrix.files import digest
from tvm_matrix.model import FORMAT, BuildInfo, CaseInfo, Frozen, Provenance, Record
from tvm_matrix.store.differences import packed, unpacked
from tvm_matrix.store.limits import Allowance
from tvm_matrix.store.lines import Line, assemble, check_format, damaged, encoded, reading_lines, write_lines
from tvm_matrix.store.output_folder import OutputFolder

INDEX_FILE = "archive.json"
MAX_FILE_BYTES = 950_000
_File = Annotated[str, Field(pattern=r"^parts/\w[\w.+-]*/\w[\w.+-]*\.jsonl\.zst$")]


class Part(Frozen):
    """The cells of one build that were measured together."""

    file: _File
    build: str
    install: str | None = None
    measured: str | None = None


class Index(Frozen):
    format: Literal[1]
    builds: tuple[BuildInfo, ...]
    cases: tuple[_File, ...]
    parts: tuple[Part, ...]

    @property
    def files(self) -> set[str]:
        return {*self.cases, *(part.file for part in self.parts)}


def read_index(folder: Path) -> Index:
    path = folder / INDEX_FILE
    try:
        check_format(path, data := path.read_bytes())
        return Index.model_validate_json(data)
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path, error) from error


def read(folder: Path, only_builds: Container[str] | None) -> Record:
    index = read_index(folder)
    builds = {build.id: build for build in index.builds if only_builds is None or build.id in only_builds}
    record, allowance = Record(builds, {}, {}, {}), Allowance()
    for file in index.cases:
        with reading_lines(folder / file, allowance, _digest_in_name(file)) as (_, lines):
            assemble(record, lines)
    for part in (part for part in index.parts if part.build in builds):
        with reading_lines(folder / part.file, allowance, _digest_in_name(part.file)) as (_, lines):
            cells = assemble(record._replace(observations={}), lines).observations
            cells = {key: unpacked(seen, record.expectations[key.case]) for key, seen in cells.items()}
        own = Provenance(install=part.install, measured=part.measured)
        if own != builds[part.build].provenance:
            cells = {key: seen.model_copy(update={"provenance": own}) for key, seen in cells.items()}
        record.observations.update(cells)
    return record


def write(folder: OutputFolder, record: Record, level: int) -> int:
    """Returns the size of all its files."""
    cases: defaultdict[str, list[Line]] = defaultdict(list)
    for name, case in sorted(record.cases.items()):
        cases[_group(case)].append(Line(case=case, expectation=record.expectations.get(name)))
    cells: defaultdict[tuple[str, str, Provenance], list[Line]] = defaultdict(list)
    for key, seen in sorted(record.observations.items()):
        own = seen.provenance or record.builds[key.build].provenance
        stored = packed(seen.model_copy(update={"provenance": None}), record.expectations[key.case])
        line = Line(cell=key, observation=stored)
        cells[key.build, f"{_group(record.cases[key.case])}-{key.target}", own].append(line)
    index = Index(
        format=1,
        builds=tuple(build for _, build in sorted(record.builds.items())),
        cases=tuple(
            file for name, lines in cases.items() for file in _store(folder, f"cases/{name}", lines, level)
        ),
        parts=tuple(
            Part(file=file, build=build, **own.model_dump())
            for (build, name, own), lines in sorted(cells.items(), key=lambda item: item[0][:2])
            for file in _store(folder, f"{build}/{name}", lines, level)
        ),
    )
    folder.write_text(INDEX_FILE, index.model_dump_json(exclude_defaults=True, indent=1) + "\n")
    return sum((folder.path / file).stat().st_size for file in (INDEX_FILE, *index.files))


def _digest_in_name(file: str) -> str:
    return file.removesuffix(".jsonl.zst").rpartition(".")[2]


def _is_intact(path: Path) -> bool:
    try:
        with reading_lines(path, None, _digest_in_name(path.name)) as (_, lines):
            deque(lines, maxlen=0)
    except BadInput:
        return False
    return True


def _group(case: CaseInfo) -> str:
    """An edition of conformance is large and is run apart. The other suites are small and run together."""
    return f"conformance-{case.edition}" if case.edition else "suites"


def _store(folder: OutputFolder, name: str, lines: Sequence[Line], level: int) -> Iterator[str]:
    """Writes the lines to one file or, if that would be too large, to several. Gives their names."""
    whole = [Line(format=FORMAT), *lines, Line(end=True)]
    file = f"parts/{name}.{digest(*map(encoded, whole))[:8]}.jsonl.zst"
    if _is_intact(folder.path / file):
        folder.keep(file)
    else:
        write_lines(packed := io.BytesIO(), whole, level)
        if packed.tell() > MAX_FILE_BYTES and len(lines) > 1:
            for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
                yield from _store(folder, name, half, level)
            return
        with folder.writing(file) as stream:
            stream.write(packed.getvalue())
    yield file
