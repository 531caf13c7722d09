"""This module has the table of the kinds of program that come from files, and the functions that use it."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import tomli_w

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.model import KIND_TRAITS, Case, Cell, Lane, ProgramKind
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.programs import python, script, torch
from tvm_matrix.programs.case_file import CASE_FILE
from tvm_matrix.programs.case_folder import EXPECTED_FILE, CaseFolder
from tvm_matrix.programs.onnx import freezing, loading, reproducer, saving, shrinking
from tvm_matrix.programs.subject import Brought, Subject

_DOWNLOAD = "[download]"


class Kind(NamedTuple):
    # The files of a case's folder that hold such a program. A case has one, unless each is for a frontend.
    files: Sequence[str]
    freeze: Callable[[CaseFolder], list[Case]]
    # Gives the same cases without the costly work, so that their cells can be planned. Default: `freeze`.
    outline: Callable[[CaseFolder], list[Case]] | None = None
    file_for_each_frontend: bool = False
    # `try` loads a file that has this suffix as the first kind that recognises it.
    suffix: str | None = None
    recognises: Callable[[Path], bool] = Path.is_file
    load: Callable[[Brought, Isolated], list[Subject]] | None = None
    # For --save. Writes the program into a case's folder, and returns what case.toml must add.
    save: Callable[[Subject, Path], dict[str, object]] | None = None
    # Takes the lane, a sentence on the failure, and the CUDA architecture.
    reproduce: Callable[[Subject, Lane, str, str], reproducer.Reproducer] | None = None
    # Takes a start, a predicate, and the node that is suspected.
    shrink: Callable[[Isolated, Subject, Callable[[Case], bool], int | None], Iterator[Subject]] | None = None


KINDS: dict[ProgramKind, Kind] = {
    "onnx": Kind(
        (*freezing.FILES, _DOWNLOAD),
        freezing.freeze,
        freezing.outline,
        suffix=".onnx",
        load=loading.load,
        save=saving.save,
        reproduce=reproducer.reproduce,
        shrink=shrinking.shrink,
    ),
    "python": Kind(tuple(python.FILES), python.freeze, python.outline, file_for_each_frontend=True),
    "torch": Kind(["module.py"], torch.freeze, suffix=".py", recognises=torch.recognises, load=torch.load),
    "script": Kind(["script.py"], script.freeze, suffix=".py", load=script.load, save=script.save),
}


def recognise(path: Path) -> ProgramKind | None:
    suffix = path.suffix.lower()
    return next(
        (name for name, kind in KINDS.items() if kind.suffix == suffix and kind.recognises(path)), None
    )


def freeze_folder(path: Path, case_id: str) -> list[Case]:
    """Makes the folder's cases, each with its program, its inputs and the outputs that it should give."""
    with _opened(path, case_id) as (folder, kind):
        return kind.freeze(folder)


def outline_folder(path: Path, case_id: str) -> list[Case]:
    with _opened(path, case_id) as (folder, kind):
        return (kind.outline or kind.freeze)(folder)


@contextlib.contextmanager
def _opened(path: Path, case_id: str) -> Iterator[tuple[CaseFolder, Kind]]:
    """An error within the block names the case's file, unless it names another in the folder."""
    folder = CaseFolder(path, case_id)
    try:
        yield folder, _kind_of(folder)
    except BadInput as error:
        if str(error).startswith(str(path)):
            raise
        raise BadInput(f"{folder.files[CASE_FILE]}: {error}") from error


def _kind_of(folder: CaseFolder) -> Kind:
    table, owners = folder.table, {file: name for name, kind in KINDS.items() for file in kind.files}
    present = [file for file in owners if (table.download if file == _DOWNLOAD else file in folder.files)]
    if not present:
        others = [name for name in folder.files if name not in (CASE_FILE, EXPECTED_FILE)]
        hint = suggest(others[0] if others else "", [file for file in owners if file != _DOWNLOAD])
        raise BadInput(f"no program file beside it{f', only {others[0]}' if others else ''}. {hint}")
    kind = KINDS[owners[present[0]]]
    if len(present) > 1 and not (kind.file_for_each_frontend and set(present) <= set(kind.files)):
        raise BadInput(f"a case has one program, and this one has {' and '.join(present)}")
    if not KIND_TRAITS[owners[present[0]]].tests_onnx_importer and (table.tune or table.dims or table.static):
        raise BadInput("[tune], [dims] and static are only for ONNX models")
    return kind


def check_saveable(subject: Subject, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"--save: {folder} already exists. Name a new folder for the case.")
    if KINDS[subject.case.info.kind].save is None:
        raise BadInput("--save writes the case of one model or script.")
    if subject.case.info.kind_traits.tests_onnx_importer:
        saving.check_saveable(subject)


def save_case(subject: Subject, folder: Path, failure: Cell | None, report: str | None) -> None:
    """Writes the subject as a case's folder, whole or not at all."""
    check_saveable(subject, folder)
    save = KINDS[subject.case.info.kind].save
    assert save
    table = subject.table.model_dump(mode="json", exclude_defaults=True)
    # A tolerance that is given means more than its default value.
    table |= subject.table.model_dump(include={"rtol", "atol"}, exclude_unset=True)
    if report:
        table["report"] = report
    if failure:
        table["symptom"] = failure.model_dump(include={"outcome", "stage", "frontend"}, exclude_none=True)
    try:
        folder.absolute().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.absolute().parent, prefix=".") as scratch:
            draft = Path(scratch, "case")
            draft.mkdir()
            table |= save(subject, draft)
            (draft / CASE_FILE).write_text(tomli_w.dumps(table), encoding="utf-8")
            draft.replace(folder)
    except OSError as error:
        raise BadInput(f"--save: cannot write {folder}: {error.strerror}") from error
