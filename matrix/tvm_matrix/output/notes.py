"""Writes a comparison's notes, and the gate's report."""

from pathlib import Path

from tvm_matrix.comparing.gate import Gate
from tvm_matrix.comparing.notes import Notes
from tvm_matrix.errors import BadInput
from tvm_matrix.files import write_text
from tvm_matrix.output.setting_aside import page_in
from tvm_matrix.render.exports import gate_junit
from tvm_matrix.render.gate import gate_badge, gate_word
from tvm_matrix.render.notes.markdown import notes_markdown
from tvm_matrix.render.notes.pages import notes_page
from tvm_matrix.render.notes.summary import summarise
from tvm_matrix.render.notes.summary_markdown import NOTES_PAGE, summary_markdown
from tvm_matrix.store.folder import has_results
from tvm_matrix.store.locking import writing_to

STATUS_FILE = "status.txt"


def require_own_folder(folder: Path) -> None:
    if has_results(folder):
        raise BadInput(
            f"--out: {folder} holds a matrix, whose index.html would be lost. Give another folder."
        )


def write_notes(folder: Path, notes: Notes, page: str = NOTES_PAGE) -> None:
    """`page` is the address to which the summary links."""
    with writing_to(folder):
        write_text(page_in(folder), notes_page(notes))
        write_text(folder / "notes.md", notes_markdown(notes))
        if notes.findings:
            write_text(folder / "summary.md", summary_markdown(summarise(notes.findings), page))


def write_gate(folder: Path, gate: Gate, notes: Notes) -> None:
    write_notes(folder, notes)
    with writing_to(folder):
        write_text(folder / "junit.xml", gate_junit(gate))
        write_text(folder / "badge.svg", gate_badge(gate))
        write_text(folder / STATUS_FILE, f"{gate_word(gate)}\n")
