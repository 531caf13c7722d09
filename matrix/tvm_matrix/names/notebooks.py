"""This module reads a Jupyter notebook as Python, for `scan` and for `try`."""

import json
import re
import textwrap

from tvm_matrix.names.syntax import parse_natively

# IPython's lines: %time x = f(), files = !ls, !pip install tvm, tvm.build?
_TIMED_LINE = re.compile(r"^([ \t]*)%(?:time|timeit|prun)(?: +-[nr] *\d+| +-\w+)* +", re.MULTILINE)
_MAGIC_LINE = re.compile(
    r"^([ \t]*)(?:(?:[\w, ]+= *)?(?:!(?!=)|%\w)|\?|[\w.]+\?+ *$)((?:.*\\\n)*).*", re.MULTILINE
)
_PYTHON_CELLS = ("time", "timeit", "capture", "prun", "writefile", "file", "python", "python3")
_SHELL_LINE = re.compile(r"^(?:\$ )?(?:pip3?|python3?|conda|cd|ls) +[\w./~-].*", re.MULTILINE)


class NotANotebook(Exception):
    """Its message is meant to follow the file's name, as in "is not JSON"."""


def code_cells(data: str | bytes) -> dict[int, str]:
    """Returns the Python of each code cell, by the cell's number from 1. Lines keep their numbers."""
    try:
        cells = enumerate(json.loads(data)["cells"], 1)
        sources = {number: "".join(cell["source"]) for number, cell in cells if cell["cell_type"] == "code"}
    except (ValueError, RecursionError) as error:
        raise NotANotebook(f"is not JSON, as a notebook is: {error}") from error
    except (KeyError, TypeError) as error:
        raise NotANotebook("is not a notebook of format 4") from error
    return {number: _without_magic(source) for number, source in sources.items()}


def _without_magic(source: str) -> str:
    if magic := re.match(r"(\s*)%%(\w+).*", source):
        source = magic[1] + source[magic.end() :] if magic[2] in _PYTHON_CELLS else ""
    try:
        parse_natively(source)
    except SyntaxError:
        source = _TIMED_LINE.sub(r"\1", _SHELL_LINE.sub("", textwrap.dedent(source)))
        return _MAGIC_LINE.sub(lambda line: f"{line[1]}pass" + "\n" * line[2].count("\n"), source)
    return source
