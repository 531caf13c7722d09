"""This module reads a Jupyter notebook as Python, for `scan` and for `try`."""

import json
import re
import textwrap
from collections.abc import Collection, Iterator
from itertools import zip_longest

from tvm_matrix.names.edits import split_lines
from tvm_matrix.names.syntax import parse_natively

# IPython's lines: %time x = f(), files = !ls, !pip install tvm, tvm.build?
_TIMED_LINE = re.compile(
    r"^([ \t]*(?:[\w., ]+= *)?)%(?:time|timeit|prun)(?: +-[nrp] *\d+| +-[lsvDT] +\S+| +--?\w[\w-]*)* +",
    re.MULTILINE,
)
_MAGIC_LINE = re.compile(
    r"^([ \t]*)(?:(?:[\w, ]+= *)?(?:!(?!=)|%\w)|\?|[\w.]+\?+[ \r]*$)((?:.*\\\n)*).*", re.MULTILINE
)
_PYTHON_CELLS = ("time", "timeit", "capture", "prun", "writefile", "file", "python", "python3")
_OTHER_LANGUAGES = re.compile(r"\s*%%(?:bash|sh|script|markdown|html|latex|javascript|js)\b")
_SHELL_LINE = re.compile(r"^(?:\$ )?(?:pip3?|python3?|conda|cd|ls) +[\w./~-].*", re.MULTILINE)


class NotANotebook(Exception):
    """Its message is meant to follow the file's name, as in "is not JSON"."""


def code_cells(data: str | bytes) -> dict[int, str]:
    """Returns the Python of each code cell, by the cell's number from 1. Lines keep their numbers."""
    return {number: without_magic(source) for number, source in written_cells(data).items()}


def written_cells(data: str | bytes) -> dict[int, str]:
    """Returns each code cell as its author wrote it."""
    try:
        cells = enumerate(json.loads(data)["cells"], 1)
        return {number: "".join(cell["source"]) for number, cell in cells if cell["cell_type"] == "code"}
    except (ValueError, RecursionError) as error:
        raise NotANotebook(f"is not JSON, as a notebook is: {error}") from error
    except (KeyError, TypeError) as error:
        raise NotANotebook("is not a notebook of format 4") from error


def unread_calls(source: str, python: str, variables: Collection[str]) -> Iterator[int]:
    """Yields the lines on which a magic that is not understood hides a call through one of the variables."""
    call = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, variables))})(?:\.\w+)*\(")
    lines = () if _OTHER_LANGUAGES.match(source) else zip_longest(*map(split_lines, (source, python)))
    for number, (written, read) in enumerate(lines, 1):
        is_shell = not written or re.match(r"[\w, \t=]*!", written) or _SHELL_LINE.match(written)
        if not is_shell and call.search(written) and not call.search(read or ""):
            yield number


def without_magic(source: str) -> str:
    if magic := re.match(r"(\s*)%%(\w+).*", source):
        source = magic[1] + source[magic.end() :] if magic[2] in _PYTHON_CELLS else ""
    try:
        parse_natively(source)
    except SyntaxError:
        source = _TIMED_LINE.sub(r"\1", _SHELL_LINE.sub("", textwrap.dedent(source)))
        return _MAGIC_LINE.sub(lambda line: f"{line[1]}pass" + "\n" * line[2].count("\n"), source)
    return source
