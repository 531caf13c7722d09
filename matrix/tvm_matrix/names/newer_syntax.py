"""This module reads syntax that is newer than the running Python.

LibCST knows every version's grammar. Each newer construct is written as an older one that holds the same
expressions, `ast` parses that, and the nodes get back the places that they have in the real source.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

import libcst as cst
from libcst.metadata import CodePosition, CodeRange, MetadataWrapper, PositionProvider

from tvm_matrix.names.edits import split_lines
from tvm_matrix.names.syntax import parse_natively

# LibCST's parser recurses in native code, where too deep a source would end the process.
_DEEPEST = 200
_LONGEST_LINE = 10_000


def parse_newer(source: str | bytes) -> ast.Module | None:
    """Returns None if the source is of no version of Python 3."""
    if not isinstance(source, str) or _is_too_deep(source):
        return None
    try:
        original = cst.parse_module(source)
        lowering = _Lowering(_places(original))
        lowered = original.visit(lowering)
        tree = parse_natively(lowered.code)
        moves = [(now, was) for node, now in _places(lowered).items() if (was := lowering.was.get(node))]
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, RecursionError):
        return None
    before, after = split_lines(source), split_lines(lowered.code)
    # An expression's own place wins over that of a bracket beside it.
    moves.sort(key=lambda move: move[1].start != move[1].end)
    starts = {_in_bytes(now.start, after): _in_bytes(was.start, before) for now, was in moves}
    ends = {_in_bytes(now.end, after): _in_bytes(was.end, before) for now, was in moves}
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr | ast.alias | ast.keyword):
            start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
            node.lineno, node.col_offset = starts.get(start, start)
            node.end_lineno, node.end_col_offset = ends.get(end, end)
    return tree


def _is_too_deep(source: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[][(){}]", source):
        depth = depth + 1 if bracket in "([{" else max(depth - 1, 0)
        if depth > _DEEPEST:
            return True
    return max(map(len, split_lines(source)), default=0) > _LONGEST_LINE


def _places(module: cst.Module) -> Mapping[cst.CSTNode, CodeRange]:
    return MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)


def _in_bytes(place: CodePosition, lines: list[str]) -> tuple[int, int]:
    line = lines[place.line - 1] if place.line <= len(lines) else ""
    return place.line, len(line[: place.column].encode())


class _Lowering(cst.CSTTransformer):
    def __init__(self, places: Mapping[cst.CSTNode, CodeRange]) -> None:
        self._places = places
        # Where each node of the new tree stands in the real source.
        self.was: dict[cst.CSTNode, CodeRange] = {}

    def visit_ConcatenatedString(self, node: cst.ConcatenatedString) -> bool:
        """Its parts must stay strings, so `on_leave` takes it apart as a whole."""
        return False

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        if isinstance(original_node, cst.ConcatenatedString):
            node: cst.CSTNode = _tuple(
                [part.visit(self) for part in (original_node.left, original_node.right)]
            )
        else:
            node = _lowered(updated_node)
        place = self._places[original_node]
        if isinstance(node, cst.Tuple) and node is not updated_node:
            # The brackets of a tuple take the place of a string's quotes.
            self.was[node.lpar[0]], self.was[node.rpar[0]] = (
                CodeRange(place.start, place.start),
                CodeRange(place.end, place.end),
            )
        elif isinstance(node, cst.BaseExpression | cst.Import | cst.ImportFrom | cst.ImportAlias | cst.Arg):
            self.was[node] = place
        return node


def _lowered(node: Any) -> cst.CSTNode:
    match node:
        case cst.TypeAlias():
            value = _tuple([*_bounds(node.type_parameters), node.value])
            return cst.Assign([cst.AssignTarget(node.name)], value, semicolon=node.semicolon)
        case cst.FunctionDef() | cst.ClassDef() if node.type_parameters:
            bounds = cst.Decorator(_tuple(list(_bounds(node.type_parameters))))
            return node.with_changes(type_parameters=None, decorators=[*node.decorators, bounds])
        case cst.ExceptHandler(type=cst.Tuple()) | cst.ExceptStarHandler(type=cst.Tuple()):
            return node.with_changes(type=_tuple([node.type]))
        case cst.LazyImport():
            return cst.Import(node.names, semicolon=node.semicolon)
        case cst.LazyImportFrom():
            return cst.ImportFrom(
                node.module, node.names, node.relative, node.lpar, node.rpar, node.semicolon
            )
        case cst.ListComp() | cst.SetComp() | cst.GeneratorExp() if isinstance(node.elt, cst.StarredElement):
            return node.with_changes(elt=node.elt.value)
        case cst.StarredDictComp():
            return cst.SetComp(node.value, node.for_in)
        case cst.FormattedString() | cst.TemplatedString():
            return _tuple(list(_interpolated(node)))
    assert isinstance(node, cst.CSTNode)
    return node


def _interpolated(node: cst.CSTNode) -> Iterator[cst.BaseExpression]:
    for child in node.children:
        if isinstance(child, cst.BaseExpression):
            yield child
        else:
            yield from _interpolated(child)


def _bounds(parameters: cst.TypeParameters | None) -> Iterator[cst.BaseExpression]:
    for one in parameters.params if parameters else ():
        yield from filter(None, (getattr(one.param, "bound", None), one.default))


def _tuple(values: list[Any]) -> cst.Tuple:
    return cst.Tuple([cst.Element(value) for value in values])
