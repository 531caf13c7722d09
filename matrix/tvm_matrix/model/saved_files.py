"""This module lists the forms in which TVM saves its work. The probe writes and reads each."""

from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from tvm_matrix.model.words import Frontend, Frozen

SavedForm: TypeAlias = Literal["library", "json", "text", "kernel", "params"]


class SavedFormInfo(NamedTuple):
    title: str
    file_name: str
    # Relay and Relax each have their own. Any other form is written once by a build that has both.
    by_frontend: bool = True


SAVED_FORMS: dict[SavedForm, SavedFormInfo] = {
    "library": SavedFormInfo("An exported library", "model.so"),
    "json": SavedFormInfo("IR as JSON", "model.json"),
    "text": SavedFormInfo("A model as TVMScript, or as Relay's text", "model.txt"),
    "kernel": SavedFormInfo("A kernel as TVMScript", "kernel.txt", by_frontend=False),
    "params": SavedFormInfo("Parameters", "model.params", by_frontend=False),
}


class SavedFile(Frozen):
    """What a case of the suite `saved` writes or reads."""

    form: SavedForm
    writer: str | None = Field(None, description="The build whose file the case reads. Null if it writes.")
    frontend: Frontend | None = Field(None, description="The IR that the file was written from.")


class SavedContent(Frozen):
    """What the probe is told of such a file."""

    form: SavedForm
    name: str
    frontend: Frontend | None = None
    content: str | None = None  # in base64; without it, the cell writes the file
