"""Writes a comparison's notes, and the gate's report."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tvm_matrix.comparing.gate import Gate
from tvm_matrix.comparing.notes import Notes
from tvm_matrix.errors import BadInput
from tvm_matrix.render.exports import gate_junit
from tvm_matrix.render.gate import gate_badge, gate_word
from tvm_matrix.render.notes.markdown import notes_markdown
from tvm_matrix.render.notes.pages import notes_page
from tvm_matrix.render.notes.summary import summarise
from tvm_matrix.render.notes.summary_markdown import NOTES_PAGE, summary_markdown
from tvm_matrix.store.folder import has_results
from tvm_matrix.store.output_folder import writing_to

STATUS_FILE = "status.txt"


def require_own_folder(folder: Path) -> None:
    if has_results(folder):
        raise BadInput(
            f"--out: {folder} holds a matrix, whose index.html would be lost. Give another folder."
        )


def remove_earlier_report(path: Path) -> None:
    """A check that stops must not leave an earlier one's "passed" for CI to read."""
    require_own_folder(path)
    with writing_to(path, "notes") as folder:
        folder.remove_earlier(["notes"])


def write_notes(path: Path, notes: Notes, page: str = NOTES_PAGE) -> None:
    """`page` is the address to which the summary links."""
    summary = {"summary.md": summary_markdown(summarise(notes.findings), page)} if notes.findings else {}
    _write(path, notes, summary)


def write_gate(path: Path, gate: Gate, notes: Notes) -> None:
    status = f"{gate_word(gate)}\n"
    _write(path, notes, {"junit.xml": gate_junit(gate), "badge.svg": gate_badge(gate), STATUS_FILE: status})


def _write(path: Path, notes: Notes, further: Mapping[str, Iterable[str]]) -> None:
    with writing_to(path, "notes") as folder:
        for name, text in {
            NOTES_PAGE: notes_page(notes),
            "notes.md": notes_markdown(notes),
            **further,
        }.items():
            folder.write_text(name, text)
        folder.remove_earlier(["notes"])
