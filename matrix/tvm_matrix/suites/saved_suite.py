"""The suite `saved`. It lists the cases that write. One that reads is made from each file that they wrote."""

from collections.abc import Collection

from tvm_matrix.files import digest
from tvm_matrix.model import SAVED_FORMS, Case, Frontend, SavedFile, SavedForm
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.suites.suite import frozen

# Only the release's own IR can be parsed. The other forms need no frontend to be read.
_NEEDS_ITS_FRONTEND: tuple[SavedForm, ...] = ("json", "text")


class SavedSuite:
    name = "saved"

    def ids(self) -> list[str]:
        return [f"{self.name}/{form}/write" for form in SAVED_FORMS]

    def matching(self, helper: Isolated, needle: str) -> list[Case]:
        return frozen(helper, self.name, "tvm_matrix.suites.saved_cases:writing_cases")

    def with_ids(self, helper: Isolated, ids: Collection[str]) -> list[Case]:
        return self.matching(helper, "") if set(ids).intersection(self.ids()) else []


def reading_case(writing: Case, writer: str, frontend: Frontend, content: str) -> Case:
    """It expects the outputs that the writer had to give. Its digest does not depend on the file's bytes."""
    assert writing.program.saved
    form = writing.program.saved.form
    own = frontend if SAVED_FORMS[form].by_frontend else None
    saved = writing.program.saved.model_copy(update={"frontend": own, "content": content})
    return writing.model_copy(
        update={"program": writing.program.model_copy(update={"saved": saved})}
    ).with_info(
        id=f"saved/{form}/from-{writer}" + f"-{own}" * bool(own),
        title=f"{SAVED_FORMS[form].title}, written by {writer}" + f" with {frontend.title()}" * bool(own),
        frontends=(frontend,) if form in _NEEDS_ITS_FRONTEND else writing.info.frontends,
        saved=SavedFile(form=form, writer=writer, frontend=own),
        digest=digest(writing.info.digest, writer, own),
        selector=(*writing.info.selector, "--tvm", writer),
    )
