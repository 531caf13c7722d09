"""This module scans a whole project against one build and against every release, and ports its files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.files import replacing
from tvm_matrix.names.documents import MOST_CODE, Document, read_document
from tvm_matrix.names.fields import defined_in
from tvm_matrix.names.files import project_files
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.fixable import is_fixable
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.modules import Modules
from tvm_matrix.names.notebook_edits import UnsafeEdit
from tvm_matrix.names.scan import each_missing, missing, unchecked
from tvm_matrix.names.scopes import Uses
from tvm_matrix.names.shipped import releases
from tvm_matrix.names.uses import find_uses
from tvm_matrix.names.withholding import withheld_if_imported


class Scan(NamedTuple):
    files: int
    uses: int
    missing: list[tuple[Path, Missing]]
    skipped: list[tuple[Path, str]]
    excluded: list[Path]
    # Names of which the build's inventory cannot tell.
    unchecked: list[str]
    # The releases on which no finding counts.
    resolves_on: list[str]

    def after_fixing(self) -> "Scan":
        """Gives a person whatever `--fix` has just left, so that it is not promised again."""
        left = [
            (file, replace(one, withheld="--fix could not change it here") if is_fixable(one) else one)
            for file, one in self.missing
        ]
        return self._replace(missing=left)


class Port(NamedTuple):
    """A port is one file's new text, or else the reason why it has none."""

    file: Path
    before: str
    after: str
    encoding: str
    problem: str | None = None


class Project:
    def __init__(self, paths: Sequence[Path], exclude: Sequence[str] = ()) -> None:
        self._paths = paths
        self._files, self._excluded = project_files(paths, exclude)
        self._modules = Modules(self._files)
        self._is_own = defined_in([text for file in self._files if (text := _python_text(file))])

    def scan(self, build: Inventory) -> Scan:
        files = count = 0
        found: list[tuple[Path, Missing]] = []
        skipped: list[tuple[Path, str]] = []
        unknown: set[str] = set()
        fitting = list(releases().values())
        for file in self._files:
            document, uses = self._read(file)
            skipped += [(file, problem) for problem in document.problems]
            files += bool(document.cells or not document.problems)
            count += len(uses.names)
            # A name twice on a line is one thing to mend.
            lacking = missing(uses, build, self._is_own)
            once = {
                (one.cell, one.line, one.kind, one.name, one.counts, is_fixable(one)): one for one in lacking
            }
            found += [(file, one) for one in once.values()]
            unknown |= unchecked(uses, build)
            fitting = [names for names in fitting if self._fits(uses, names)]
        if not files:
            why = [f"{file} {problem}" for file, problem in skipped[:10]]
            where = ", ".join(map(str, self._paths))
            raise BadInput("\n".join([*why, f"There is no Python file or notebook to scan in {where}."]))
        # Only now that all files are read is it known what they take from one another.
        found = [(file, withheld_if_imported(one, self._modules.taken_from(file))) for file, one in found]
        return Scan(
            files, count, found, skipped, self._excluded, sorted(unknown), [one.id for one in fitting]
        )

    def ports(self, scan: Scan, build: Inventory) -> Iterator[Port]:
        """Ports each file in which `scan` found something to fix, and writes nothing."""
        from tvm_matrix.names.porting import ported_text

        for file in dict.fromkeys(file for file, one in scan.missing if is_fixable(one)):
            document, uses = self._read(file)
            exported = self._modules.taken_from(file)
            found = (withheld_if_imported(one, exported) for one in missing(uses, build, self._is_own))
            fixes = list(filter(is_fixable, found))
            port = Port(file, document.text, document.text, document.encoding)
            try:
                text = ported_text(document, uses, fixes, build, exported)
            except UnsafeEdit as error:
                yield port._replace(problem=str(error))
                continue
            except SyntaxError as error:
                yield port._replace(problem=f"would no longer parse at line {error.lineno}")
                continue
            if text != document.text:
                yield port._replace(after=text, problem=self._why_not_to_write(port))

    def _fits(self, uses: Uses, release: Inventory) -> bool:
        return not any(one.counts for one in each_missing(uses, release, self._is_own))

    def _read(self, file: Path) -> tuple[Document, Uses]:
        document = read_document(file)
        try:
            return document, find_uses(document.cells, self._modules.finder_for(file))
        except RecursionError:
            return Document({}, ["is nested too deeply"]), find_uses({})

    def _why_not_to_write(self, port: Port) -> str | None:
        file = port.file
        if not any(file.resolve().is_relative_to(path.resolve()) for path in self._paths):
            return "is reached by a link that leads out of the paths given"
        # Some encodings, such as cp932, have two spellings of a character and write only one.
        if file.read_bytes() != port.before.encode(port.encoding, "replace"):
            return f"would change outside its edits when saved as {port.encoding}"
        return None if os.access(file, os.W_OK) else "is read-only"


def write(port: Port) -> Port:
    """Writes a port whole or not at all, and returns it with its problem, if it has one."""
    if port.problem:
        return port
    file = port.file.resolve()
    try:
        status = file.stat()
        with replacing(file) as stream:
            stream.write(port.after.encode(port.encoding))
            os.fchmod(stream.fileno(), status.st_mode)
            with suppress(PermissionError):
                os.fchown(stream.fileno(), status.st_uid, status.st_gid)
    except OSError as error:
        return port._replace(problem=f"cannot be written: {error.strerror}")
    return port


def _python_text(file: Path) -> str:
    """Returns a file's text for a search of its words. Reading it properly comes later, and names faults."""
    with suppress(OSError):
        if file.suffix != ".ipynb" and file.is_file():
            with file.open("rb") as stream:
                return stream.read(MOST_CODE).decode(errors="replace")
    return "\n".join("".join(cell.lines) for cell in read_document(file).cells.values())
