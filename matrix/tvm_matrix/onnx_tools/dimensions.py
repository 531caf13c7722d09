"""This module gives sizes to symbolic dimensions, some of which are named for others, as "past + seq" is."""

import ast
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
# As sympy and torch.export print them, in lower case.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("floor", "trunctoint", "floortoint"), math.floor),
    **dict.fromkeys(("ceil", "ceiling", "ceiltoint"), math.ceil),
    "min": min,
    "max": max,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
}
_MAX_SOLVED = 2**16


def resolve_dims(names: Sequence[str], given: Mapping[str, int], default: int) -> dict[str, int]:
    """Returns a size for each name. Given sizes stay, and the others are chosen to agree with them."""
    formulas = {name: formula for name in names if (formula := _formula(name, names))}
    terms = [term for formula in formulas.values() for term in _terms(formula)]
    sizes = {name: given.get(name, default) for name in (*names, *terms) if name not in formulas}
    settled = set(given)
    for name, formula in formulas.items():
        free = [term for term in _terms(formula) if term not in settled]
        if name in given and free:
            _solve(formula, given[name], free, sizes)
            settled.update(free)
    return sizes | {name: _size(formula, sizes, default) for name, formula in formulas.items()} | dict(given)


def _formula(name: str, names: Sequence[str]) -> ast.expr | None:
    """Returns the name as arithmetic on other names, or None for a plain one, even "seq-len"."""
    if name.isidentifier():
        return _total(name, names)
    try:
        formula = ast.parse(name.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return formula if not set(_terms(formula)).isdisjoint(names) else None


def _total(name: str, names: Sequence[str]) -> ast.expr | None:
    """Exporters of language models call the sum of the past and the new length total_sequence_length."""
    lengths = [other for other in names if "seq" in other.lower() and "total" not in other.lower()]
    past, new = ([n for n in lengths if ("past" in n.lower()) == wanted] for wanted in (True, False))
    if "total" in name.lower() and len(past) == len(new) == 1 and (past[0] + new[0]).isidentifier():
        return ast.BinOp(ast.Name(past[0]), ast.Add(), ast.Name(new[0]))
    return None


def _terms(formula: ast.expr) -> list[str]:
    called = [node.func for node in ast.walk(formula) if isinstance(node, ast.Call)]
    return [node.id for node in ast.walk(formula) if isinstance(node, ast.Name) and node not in called]


def _solve(formula: ast.expr, wanted: int, free: list[str], sizes: dict[str, int]) -> None:
    """Moves one term, with the other free ones as they are or else at 1. If that fails, none moves."""
    for start in ({}, dict.fromkeys(free, 1)):
        for term in free:
            for size in (*range(1, min(64 * wanted + 64, _MAX_SOLVED)), 0):
                if _size(formula, {**sizes, **start, term: size}, -1) == wanted:
                    sizes.update({**start, term: size})
                    return


def _size(formula: ast.expr, sizes: Mapping[str, int], otherwise: int) -> int:
    try:
        size = math.floor(_value(formula, sizes))
    except (KeyError, ArithmeticError, TypeError, ValueError, RecursionError):
        return otherwise
    return size if size >= 0 else otherwise


def _value(node: ast.expr, sizes: Mapping[str, int]) -> Any:
    match node:
        case ast.Name(name):
            return sizes[name]
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, sizes)
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_value(left, sizes), _value(right, sizes))
        case ast.Call(ast.Name(function), arguments):
            return _FUNCTIONS[function.lower()](*(_value(argument, sizes) for argument in arguments))
    raise ValueError("not arithmetic")
