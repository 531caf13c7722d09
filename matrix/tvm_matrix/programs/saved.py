"""A case of this kind writes a model to a file in one of TVM's forms, or reads a file that one wrote."""

from tvm_matrix.files import digest
from tvm_matrix.model import SAVED_FORMS, Case, Frontend, SavedContent, SavedFile, SavedForm, SavedProgram

# Only the release's own IR can be parsed. The other forms need no frontend to be read.
_NEEDS_ITS_FRONTEND: tuple[SavedForm, ...] = ("json", "text")


def writing_case(of_model: Case, form: SavedForm) -> Case:
    saved = SavedContent(form=form, name=SAVED_FORMS[form].file_name)
    program = SavedProgram(**dict(of_model.program) | {"kind": "saved", "saved": saved})
    return of_model.model_copy(update={"program": program}).with_info(
        kind=program.kind, saved=SavedFile(form=form), digest=digest(of_model.info.digest, form)
    )


def reading_case(writing: Case, writer: str, frontend: Frontend, content: str) -> Case:
    """Returns the case that reads a saved file. Its digest does not depend on the file's bytes."""
    assert isinstance(writing.program, SavedProgram)
    form = writing.program.saved.form
    own = frontend if SAVED_FORMS[form].by_frontend else None
    saved = writing.program.saved.model_copy(update={"frontend": own, "content": content})
    return writing.model_copy(
        update={"program": writing.program.model_copy(update={"saved": saved})}
    ).with_info(
        id=f"saved/{form}/from-{writer}" + (f"-{own}" if own else ""),
        title=f"{SAVED_FORMS[form].title}, written by {writer}" + (f" with {own.title()}" if own else ""),
        frontends=(frontend,) if form in _NEEDS_ITS_FRONTEND else writing.info.frontends,
        saved=SavedFile(form=form, writer=writer, frontend=own),
        digest=digest(writing.info.digest, writer, own),
        selector=(*writing.info.selector, "--tvm", writer),
    )
