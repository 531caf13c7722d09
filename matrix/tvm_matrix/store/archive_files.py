"""Observations as an index and many small files, so that adding a run changes little in git.

Each file is named by its content. So an unchanged part keeps its file, and writing the index switches
from the old files to the new ones at once.
"""

import io
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from tvm_matrix.errors import BadInput
from tvm_matrix.files import digest
from tvm_matrix.model import BuildInfo, CaseInfo, Expectation, Frozen, Observation, Provenance, Row, as_json
from tvm_matrix.store.differences import packed, unpacked
from tvm_matrix.store.limits import Allowance
from tvm_matrix.store.lines import (
    FORMAT,
    Line,
    Spans,
    case_line,
    cell_line,
    check_format,
    damaged,
    encoded,
    reading_lines,
    write_lines,
)
from tvm_matrix.store.loading import Loaded
from tvm_matrix.store.output_folder import OutputFolder

INDEX_FILE = "archive.json"
MAX_FILE_BYTES = 950_000
# The index gives the archive's format. A part keeps this number, so that an unchanged one keeps its name.
_PART_FORMAT = 1

_File = Annotated[str, Field(pattern=r"^parts/\w[\w.+-]*/\w[\w.+-]*\.jsonl\.zst$")]


class Part(Frozen):
    """The cells of one build that were measured together."""

    file: _File
    build: str
    install: str | None = None
    measured: str | None = None


class Index(Frozen):
    format: Literal[1, 2]
    builds: tuple[BuildInfo, ...]
    cases: tuple[_File, ...]
    parts: tuple[Part, ...]
    spans: tuple[_File, ...] = ()

    @property
    def files(self) -> set[str]:
        return {*self.cases, *self.spans, *(part.file for part in self.parts)}


def read_index(folder: Path) -> Index:
    path = folder / INDEX_FILE
    try:
        check_format(path, data := path.read_bytes(), FORMAT)
        return Index.model_validate_json(data)
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path, error) from error


def read(folder: Path, loaded: Loaded) -> None:
    index, allowance = read_index(folder), Allowance()
    loaded.builds.update((build.id, build) for build in index.builds)

    @lru_cache(maxsize=4)
    def expectation_of(case: str) -> Expectation:
        return Expectation.model_validate_json(loaded.observations.expected(case) or b"{}")

    def restore(part: Part, case: str, seen: Observation) -> Observation:
        seen = unpacked(seen, expectation_of(case)) if seen.outputs else seen
        own, build = Provenance(install=part.install, measured=part.measured), loaded.builds.get(part.build)
        return seen if build and own == build.provenance else seen.model_copy(update={"provenance": own})

    files = [(file, None) for file in (*index.cases, *index.spans)]
    for file, restoring in [*files, *((part.file, partial(restore, part)) for part in index.parts)]:
        with reading_lines(folder / file, allowance, _digest_in_name(file)) as lines:
            loaded.add(lines, restoring)


def write(
    folder: OutputFolder,
    builds: Sequence[BuildInfo],
    rows: Callable[[Collection[str]], Iterable[Row]],
    level: int,
) -> int:
    """`rows` gives every row, with the cells of some builds. Returns the size of all the archive's files."""
    store = partial(_store, folder, level)
    cases: defaultdict[str, list[bytes]] = defaultdict(list)
    for row in rows(()):
        cases[_group(row.case)].append(case_line(row))
    case_files = [file for name, lines in cases.items() for file in store(f"cases/{name}", lines)]
    cases.clear()
    builds, spans = sorted(builds, key=lambda build: build.id), Spans(builds)
    parts = [
        Part(file=file, build=build.id, **own.model_dump())
        for build in builds
        for (name, own), lines in _lines_by_part(build, rows([build.id]), spans)
        for file in store(f"{build.id}/{name}", lines)
    ]
    span_lines = list(spans.lines())
    index = Index(
        format=2,
        builds=tuple(builds),
        cases=tuple(case_files),
        parts=tuple(parts),
        spans=tuple(store("cases/spans", span_lines)) if span_lines else (),
    )
    folder.write_text(INDEX_FILE, index.model_dump_json(exclude_defaults=True, indent=1) + "\n")
    return sum((folder.path / file).stat().st_size for file in (INDEX_FILE, *index.files))


def _lines_by_part(
    build: BuildInfo, rows: Iterable[Row], spans: Spans
) -> list[tuple[tuple[str, Provenance], list[bytes]]]:
    parts: defaultdict[tuple[str, Provenance], list[bytes]] = defaultdict(list)
    for position, row in enumerate(rows):
        expectation = row.expectation if row.entries else None
        for column, entry in sorted(row.entries.items()):
            if spans.take(position, column, entry):
                continue
            own = build.provenance
            if seen := entry.observation:
                own, seen = seen.provenance or own, seen.model_copy(update={"provenance": None})
                entry = entry._replace(stored=as_json(packed(seen, expectation) if expectation else seen))
            parts[f"{_group(row.case)}-{column.target}", own].append(cell_line(row.case.id, column, entry))
    return sorted(parts.items(), key=lambda item: item[0][0])


def _digest_in_name(file: str) -> str:
    return file.removesuffix(".jsonl.zst").rpartition(".")[2]


def _is_intact(path: Path) -> bool:
    try:
        with reading_lines(path, Allowance(), _digest_in_name(path.name)) as lines:
            deque(lines, maxlen=0)
    except BadInput:
        return False
    return True


def _group(case: CaseInfo) -> str:
    """An edition of conformance is large and is run apart. The other suites are small and run together."""
    return f"conformance-{case.edition}" if case.edition else "suites"


def _store(folder: OutputFolder, level: int, name: str, lines: Sequence[bytes]) -> Iterator[str]:
    """Writes the lines to one file or, if that would be too large, to several. Gives their names."""
    whole = [encoded(Line(format=_PART_FORMAT)), *lines, encoded(Line(end=True))]
    file = f"parts/{name}.{digest(*whole)[:8]}.jsonl.zst"
    if _is_intact(folder.path / file):
        folder.keep(file)
    else:
        write_lines(compressed := io.BytesIO(), whole, level, is_alone=False)
        if compressed.tell() > MAX_FILE_BYTES and len(lines) > 1:
            for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
                yield from _store(folder, level, name, half)
            return
        with folder.writing(file) as stream:
            stream.write(compressed.getvalue())
    yield file
