"""This module finds the scripts and printed models in the text of an issue."""

import builtins
import re
import symtable
import textwrap
import warnings
from typing import NamedTuple

import onnx
from markdown_it import MarkdownIt

from tvm_matrix.programs.onnx import model_text

_IMPORTS = r"^\s*(?:from\s+{0}[\w.]*\s+import|import\s+(?:[\w. ]+,\s*)*{0})\b"
_FIRST_IMPORT = re.compile(r"^(import \w|from [\w.]+ import )", re.MULTILINE)
_FIRST_OF_A_MODEL = re.compile(r"^(ir_version: |<\s*ir_version)", re.MULTILINE)
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?.*\n((?:.*\n)*?)\1$", re.MULTILINE)
_NOT_PYTHON = re.compile(r"^(?=[!%][a-z%]|(?:\$ )?(?:pip|python)3? [\w-])", re.MULTILINE)
_QUOTE = re.compile(r"(?:^>.*\n?)+", re.MULTILINE)
_MAX_CUTS = 200


class Contents(NamedTuple):
    scripts: list[str]
    models: list[onnx.ModelProto]
    # Why a block that looks like a script or a model is none.
    problems: list[str]


def in_markdown(text: str) -> Contents:
    tokens = MarkdownIt("commonmark").disable("html_block").parse(text)
    blocks = [token.content for token in tokens if token.type == "fence"]
    found = _in_blocks(blocks)
    if found.scripts or found.models or found.problems:
        return found
    # Text that was copied from the page has lost its fences.
    indented = [token.content for token in tokens if token.type == "code_block"]
    texts = [text, *(re.sub(r"(?m)^> ?", "", quote) for quote in _QUOTE.findall(text))]
    loose = _in_blocks([block for one in texts for block in (_leading_python(one), _leading_model(one))])
    if loose.scripts or loose.models:
        return loose
    found = _in_blocks(indented)
    return found._replace(problems=found.problems or loose.problems)


def _imports(package: str, source: str) -> bool:
    return re.search(_IMPORTS.format(package), source, re.MULTILINE) is not None


def _in_blocks(blocks: list[str]) -> Contents:
    found = Contents([], [], [])
    for block in blocks:
        here = _HERE_DOCUMENT.search(block)
        source = _NOT_PYTHON.sub("# ", _without_prompts(textwrap.dedent(here[2] if here else block)))
        try:
            if model := model_text.parse(block):
                found.models.append(model)
            else:
                _add_python(found.scripts, source)
        except model_text.Unreadable as error:
            found.problems.append(str(error))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if _imports("tvm", source) and "Traceback" not in source:
                found.problems.append(f"its script is not valid Python: {error}")
    whole = [source for source in found.scripts if not _names(source).needed]
    found.scripts[:] = dict.fromkeys(whole or found.scripts)
    return found


def _without_prompts(block: str) -> str:
    if not block.lstrip().startswith(">>> "):
        return block
    return "".join(line[4:] + "\n" for line in block.splitlines() if line.startswith((">>>", "...")))


def _add_python(scripts: list[str], source: str) -> None:
    """A block goes on from the one before if it needs that one's names, or if that one had no TVM yet."""
    needed = _names(source).needed
    if scripts:
        earlier = _names(scripts[-1])
        goes_on = needed & earlier.made and needed <= earlier.made | earlier.imported
        only_imports = not earlier.made and needed and needed <= earlier.imported
        if goes_on or only_imports or (_imports("tvm", source) and not _imports("tvm", scripts[-1])):
            scripts[-1] += f"\n{source}"
            return
    if _imports("(?:tvm|onnx|torch)", source):
        scripts.append(source)


class _Names(NamedTuple):
    made: set[str]
    imported: set[str]
    needed: set[str]


def _names(source: str) -> _Names:
    with warnings.catch_warnings(action="ignore"):
        tables = [symtable.symtable(source, "the block", "exec")]
    top = tables[0].get_symbols()
    for table in tables:
        tables += table.get_children()
    made = {symbol.get_name() for symbol in top if symbol.is_assigned()}
    imported = {symbol.get_name() for symbol in top if symbol.is_imported()}
    used = {symbol.get_name() for table in tables for symbol in table.get_symbols() if symbol.is_global()}
    needed = set() if "import *" in source else used - made - imported - {*vars(builtins), "__file__"}
    return _Names(made, imported, needed)


def _leading_python(text: str) -> str:
    """Returns from the first import, as far as the text is Python."""
    start = _FIRST_IMPORT.search(text)
    lines = text[start.start() :].split("\n") if start else []
    for _ in range(_MAX_CUTS):
        try:
            _names("\n".join(lines))
        except SyntaxError as error:
            # Prose begins at the margin. An error further in is the script's own, and must not shorten it.
            if lines[min(error.lineno or 1, len(lines)) - 1][:1].isspace():
                break
            del lines[min(error.lineno or 1, len(lines)) - 1 :]
        else:
            # A heading of one word is valid Python too.
            while lines and re.fullmatch(r"[\w:. ]*|#.*", lines[-1]) and not _FIRST_IMPORT.match(lines[-1]):
                if lines[-1].strip() and lines[-1][0].isspace():
                    break
                lines.pop()
            break
    return "\n".join([*lines, ""])


def _leading_model(text: str) -> str:
    start = _FIRST_OF_A_MODEL.search(text)
    return text[start.start() : text.rfind("}") + 1] if start else ""
