"""The table of importers: the ways in which a program enters TVM. The probe has a module for each."""

from typing import Literal, NamedTuple, TypeAlias

ProgramKind: TypeAlias = Literal["onnx", "python", "torch", "script", "saved"]


class ImporterInfo(NamedTuple):
    # The files of a case folder that hold such a program.
    files: tuple[str, ...]
    # What it needs on top of a build: a set of packages, locked as ID+NAME.txt.
    packages: str | None = None
    # It chooses its own device, so it has one cell whatever the targets.
    chooses_device: bool = False


IMPORTERS: dict[ProgramKind, ImporterInfo] = {
    "onnx": ImporterInfo(("model.onnxtxt", "model.onnx", "model.py")),
    "python": ImporterInfo(("relay.py", "relax.py")),
    "torch": ImporterInfo(("module.py",), packages="torch"),
    "script": ImporterInfo(("script.py",), chooses_device=True),
    "saved": ImporterInfo(()),
}
