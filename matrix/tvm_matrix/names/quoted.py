"""This module parses the Python that a string holds: TVMScript for `from_source`, or an annotation."""

import ast
import re

from tvm_matrix.names.edits import Node, split_lines
from tvm_matrix.names.scopes import Bound, Quoting, Scope
from tvm_matrix.names.syntax import parse_natively

_DECORATOR = re.compile(r"^[ \t]*@(?:T\.prim_func|R\.function|(?:I|tvm\.script)\.ir_module)\b", re.MULTILINE)
_NEWER_WORDS = re.compile(r"sblock|s_tir|tirx")


def is_tvmscript(text: str) -> bool:
    return "@" in text and bool(_DECORATOR.search(text))


def parser_scope(text: str) -> Scope:
    """Returns the variables that TVM's parser gives to a text. Only its words tell which `T` it was for."""
    kernels = "tirx" if _NEWER_WORDS.search(text) else "tir"
    names = {"tvm": "tvm", "I": "tvm.script.ir", "R": "tvm.script.relax", "T": f"tvm.script.{kernels}"}
    return {variable: Bound((name,)) for variable, name in names.items()}


def parse_string(node: ast.Constant | ast.JoinedStr, lines: list[str]) -> tuple[ast.Module | None, Quoting]:
    """Parses a string's text. Its nodes get their places in the file, or else that of the whole string."""
    if not isinstance(node, ast.Constant):
        return None, "escaped"
    text = str(node.value)
    is_indented = text.lstrip("\n")[:1].isspace()
    try:
        tree = parse_natively("if True:\n" * is_indented + text)
    except SyntaxError:
        return None, "escaped"
    found = _where_spelt(text, node, lines)
    for inner in ast.walk(tree):
        if not isinstance(inner, Node):
            continue
        if found is None:
            ast.copy_location(inner, node)
            continue
        first, last = inner.lineno - is_indented, (inner.end_lineno or 0) - is_indented
        inner.lineno, inner.end_lineno = found[0] + first - 1, found[0] + last - 1
        inner.col_offset += found[1] * (first == 1)
        inner.end_col_offset = (inner.end_col_offset or 0) + found[1] * (last == 1)
    return tree, "verbatim" if found else "escaped"


def _where_spelt(text: str, node: ast.Constant, lines: list[str]) -> tuple[int, int] | None:
    """Returns the line and column at which the file has the text letter for letter, if it does."""
    own = [line.rstrip("\r\n").encode() for line in lines[node.lineno - 1 : node.end_lineno]]
    whole = b"\n".join([*own[:-1], own[-1][: node.end_col_offset]])
    start = whole.rfind(text.encode(errors="replace"), node.col_offset)
    if start < 0 or len(split_lines(text)) > len(own):
        return None
    return node.lineno + whole.count(b"\n", 0, start), start - whole.rfind(b"\n", 0, start) - 1
