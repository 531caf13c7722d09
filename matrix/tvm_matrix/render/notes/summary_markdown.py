"""This module writes summary.md, whose links lead to the notes' page."""

from urllib.parse import quote

from tvm_matrix.render.notes.markdown import code, plain
from tvm_matrix.render.notes.phrases import Line, Part
from tvm_matrix.render.notes.summary import Summary

NOTES_PAGE = "index.html"


def link_of(part: Part, page: str = "") -> str | None:
    """`page` is the address of the notes' page."""
    if part.causes:
        return f"{page}#{quote(part.causes[0].anchor, errors='replace')}"
    if part.name:
        return f"{page}#{quote(part.name.name, errors='replace')}"
    return f"{page}#speed" if part.timed else part.address


def summary_markdown(summary: Summary, page: str = NOTES_PAGE) -> str:
    lines = [f"## {plain(summary.title)}", "", f"**{plain(summary.headline)}**"]
    for chapter in summary.chapters:
        lines += ["", f"### {plain(chapter.title)}", *(f"- {_line(line, page)}" for line in chapter.lines)]
    return "\n".join([*lines, "", " ".join(map(plain, summary.scope)), ""])


def _line(line: Line, page: str) -> str:
    return "".join(_part(part, page) for part in line if part.text)


def _part(part: Part, page: str) -> str:
    if part.address:
        # Its label is made of the address's own words.
        return f"[{part.text}]({part.address})".replace("_", r"\_")
    # Between letters, a part keeps its spaces and is not taken for the start of a line.
    text = code(part.text) if part.code else plain(f"x{part.text}x")[1:].removesuffix("x")
    link = link_of(part, page)
    return f"[{text}]({link})" if link else text
