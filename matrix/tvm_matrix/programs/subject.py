"""A file that is brought to `try`, `bisect` or `reduce` is loaded as a subject for each of its cases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.model import FRONTENDS, HOST_TARGET, Case, Frontend, ProgramKind, Target
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.oracle import Answer, AnsweredDraw
from tvm_matrix.programs.case_file import CaseFile


class ProgramFlags(NamedTuple):
    """These are the options that say how to feed and judge the user's program."""

    inputs: Path | None = None
    dims: Sequence[str] = ()
    rtol: float | None = None
    atol: float | None = None
    packages: Sequence[str] = ()
    static: bool = False

    @property
    def tolerances(self) -> dict[str, float]:
        """Returns the tolerances that were given, by their names in case.toml."""
        given = {"rtol": self.rtol, "atol": self.atol}
        return {name: value for name, value in given.items() if value is not None}

    def try_arguments(self, file: Path) -> tuple[str, ...]:
        """Returns the arguments of the command that tries this file with these options."""
        pairs = [("--inputs", self.inputs), ("--rtol", self.rtol), ("--atol", self.atol)]
        words = [word for flag, value in pairs if value is not None for word in (flag, str(value))]
        words += [word for term in self.dims for word in ("--dim", term)]
        words += [word for package in self.packages for word in ("--with", package)]
        return ("try", str(file), *words, *(["--static"] if self.static else []))


class Brought(NamedTuple):
    """This is a file that holds one program, with what the user said of it."""

    kind: ProgramKind
    path: Path
    # What the user would call it, and the argument that brings it again.
    title: str
    argument: Path
    # Names its case.
    name: str
    # Holds the files that may go with it.
    folder: Path
    # It came in an archive, all of whose files go with it.
    packed: bool = False
    # The test of ONNX's that it was written from.
    test: Case | None = None
    # The inputs that came with it, as they do with ONNX's tests.
    test_inputs: Path | None = None
    flags: ProgramFlags = ProgramFlags()
    frontends: Sequence[Frontend] = FRONTENDS
    # The options are for other files too, so --dim may name dimensions that this one lacks.
    among_several: bool = False

    @classmethod
    def of(cls, kind: ProgramKind, path: Path, origin: Path) -> "Brought":
        """`origin` is the user's own file, from which `path` was made."""
        return cls(kind, path, origin.name, origin, case_name(origin), origin.parent)

    @property
    def case_id(self) -> str:
        return f"try/{self.name}"


@dataclass(frozen=True)
class Subject:
    """A subject is a case, with what is needed to look into its failures."""

    path: Path
    case: Case
    table: CaseFile
    # What the user should know about how it is judged.
    notes: tuple[str, ...] = ()
    # A script has no draws, and neither has a conformance test whose inputs are not all tensors.
    draws: tuple[AnsweredDraw, ...] = ()
    # `path` is in a folder that goes when the command ends.
    temporary: bool = False
    # The model is the file's with the inputs' shapes declared.
    static: bool = False
    # It runs there unless --target says otherwise.
    target: Target = HOST_TARGET

    @property
    def specimen(self) -> Specimen | None:
        return self.draws[0][0] if self.draws else None

    @property
    def answer(self) -> Answer | None:
        return self.draws[0][1] if self.draws else None

    def with_info(self, **fields: object) -> "Subject":
        case = self.case.with_info(**fields)
        return replace(self, case=case, table=self.table.model_copy(update={"title": case.info.title}))


def case_name(path: Path) -> str:
    # The programs of case folders all have the same name.
    stem = plain_stem(path)
    name = path.absolute().parent.name if stem in ("model", "script", "module") else stem
    return re.sub(r"[^\w.-]+", "-", name).strip("-.") or "file"


def plain_stem(path: Path) -> str:
    return re.sub(r"(?i)(\.(onnx|py|tar|onnxtxt|txt|json))+$", "", path.stem) or path.stem
