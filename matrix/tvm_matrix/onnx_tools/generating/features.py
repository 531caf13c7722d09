"""A feature changes a call in one way. Its name is part of ids, so what it does never changes.

Besides an operator's own forms there are these, each written KIND=VALUE:

| Kind | Values |
| --- | --- |
| `dtype` | A type, or `OPERAND:TYPE` for an operand whose type is free of the others. |
| `opset` | A number. |
| `constant`, `fed`, `from-shape` | An operand, or `all`. `constant=nodes` asks for Constant nodes. |
| `dims` | `symbolic`, `batch` or `unnamed`. |
| `holds` | `edges`, or a special value and its place, as in `nan-first`. |
| `in`, `after`, `then` | The operator around, before or behind the call. |
| `option` | One of the importer's own options. |
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tvm_matrix.onnx_tools.generating.calls import Call, Rule, Unfit
from tvm_matrix.onnx_tools.generating.operands import SPECIAL_INTEGERS, Operand, Source, is_real
from tvm_matrix.onnx_tools.generating.placing import place

# The tensor whose shape gives an operand's values must stay small.
_MAX_DERIVED, _MAX_DERIVED_SIZE = 8, 12
_DIMS_WORDS = {
    "symbolic": "symbolic dimensions",
    "batch": "a symbolic batch",
    "unnamed": "unnamed dimensions",
}
_SPECIAL_WORDS = {
    "nan": "NaN",
    "inf": "infinity",
    "minus-inf": "minus infinity",
    "hundred": "100",
    "int-max": "the largest integer",
    "int-min": "the lowest integer",
}
_PLACE_WORDS = {
    "first": "at the first place",
    "middle": "at a middle place",
    "last": "at the last place",
    "all": "at every place",
    "spread": "at the first, a middle and the last place",
}
_OPTION_WORDS = {
    "keep-params": "parameters kept as inputs",
    "given-shapes": "shapes given to the importer",
    "raw-names": "input names left as they are",
}


class Kind(NamedTuple):
    apply: Callable[[Call, Any], Call]
    words: Callable[[str], str]


def call_with(rule: Rule, features: Sequence[str]) -> Call:
    """Returns the plain call with these features, in their order. Raises Unfit if one changes nothing."""
    call = rule.plain
    for feature in features:
        kind, _, value = feature.partition("=")
        if feature in rule.forms:
            changed = call.changed(rule.forms[feature].changes)
        else:
            changed = _KINDS[kind].apply(call, value)
        if changed == call:
            raise Unfit
        call = changed
    return call


def words_for(rule: Rule, feature: str) -> str:
    if feature in rule.forms:
        return feature if "=" in feature else feature.replace("-", " ")
    kind, _, value = feature.partition("=")
    return _KINDS[kind].words(value)


def _with_dtype(call: Call, value: str) -> Call:
    name, _, dtype = value.rpartition(":")
    return (
        replace(call, operand_dtypes={**call.operand_dtypes, name: dtype})
        if name
        else replace(call, dtype=dtype)
    )


def _with_source(source: Source) -> Callable[[Call, str], Call]:
    def apply(call: Call, which: str) -> Call:
        operands = call.operands
        if which == "nodes":
            _require(any(one.source == "constant" for one in operands.values()))
            return replace(call, constant_nodes=True)
        _require(which == "all" or which in operands)
        # What is an attribute at the call's opset has no source, so `all` leaves it alone.
        names = operands.keys() & place(call).operands.keys() if which == "all" else [which]
        return call.changed({name: replace(operands[name], source=source) for name in names})

    return apply


def _from_shape(call: Call, name: str) -> Call:
    """Shape gives small whole numbers, so drawn values become such, and in int64 where that is allowed."""
    operand, placed = call.operands.get(name), place(call)
    if operand is None or len(operand.shape) > 1 or not 0 < operand.size <= _MAX_DERIVED or operand.special:
        raise Unfit
    if operand.given is not None:
        _require(all(abs(value) < 2**63 + 1 and value == int(value) for value in operand.given))
        _require(any(0 < value <= _MAX_DERIVED_SIZE for value in operand.given))
        return call.changed({name: replace(operand, source="shape")})
    _require(operand.domain != "unit" or operand.source == "constant")
    call = call.changed({name: replace(operand, source="shape", domain="sizes")})
    parameter = placed.parameters.get(name)
    is_own = parameter and "int64" in parameter.dtypes and placed.dtypes[name] == placed.dtype
    return replace(call, dtype=call.dtype or "int64") if is_own else call


def _with_dims(call: Call, value: Any) -> Call:
    _require(
        any(
            one.source == "shape" or (one.source == "fed" and _can_be_open(one, value))
            for one in call.operands.values()
        )
    )
    return replace(call, dims=value)


def _can_be_open(operand: Operand, dims: str) -> bool:
    sizes = operand.shape[:1] if dims == "batch" else operand.shape
    return not operand.is_setting and any(size != 1 or dims == "unnamed" for size in sizes)


def _holding(call: Call, value: str) -> Call:
    name, _, where = value.rpartition("-") if value != "edges" else ("edges", "", "all")
    placed = place(call)
    suited = [key for key, one in placed.operands.items() if _can_hold(name, one, placed.dtypes[key])]
    changes = {}
    for number, key in enumerate(suited[: 2 if where == "spread" else 1]):
        size = call.operands[key].size
        first, middle, last = 0, size // 2, size - 1
        # Two operands hold it together in the middle, and each alone at one end.
        spread = (first, middle, last) if len(suited) == 1 else (middle, last if number else first)
        places = {
            "first": (first,),
            "middle": (middle,),
            "last": (last,),
            "all": tuple(range(size)),
            "spread": spread,
        }
        changes[key] = replace(call.operands[key], special=(name, places[where]))
    return call.changed(changes)


def _can_hold(special: str, operand: Operand, dtype: str) -> bool:
    if operand.source != "fed" or operand.given is not None or not operand.size:
        return False
    if special in SPECIAL_INTEGERS:
        return dtype.startswith(("int", "uint"))
    # A finite value outside the operand's domain would only give NaN.
    return is_real(dtype) and (operand.domain == "any" or special not in ("edges", "hundred"))


def _with_option(call: Call, value: Any) -> Call:
    sources = {one.source for one in place(call).operands.values()}
    _require("constant" in sources if value == "keep-params" else "fed" in sources)
    if value == "given-shapes":
        call = _with_dims(call, "symbolic")
    return replace(call, option=value)


def _after(call: Call, operator: str) -> Call:
    first = next(iter(call.operands.values()), None)
    _require(first is not None and first.source == "fed" and bool(first.shape) and first.size > 0)
    return replace(call, after=operator)


def _require(condition: bool) -> None:
    if not condition:
        raise Unfit


def _dtype_words(value: str) -> str:
    name, _, dtype = value.rpartition(":")
    return f"{dtype} {name}" if name else dtype


def _holds_words(value: str) -> str:
    name, _, where = value.rpartition("-")
    return f"{_SPECIAL_WORDS[name]} {_PLACE_WORDS[where]}" if name else "zeros, halves and large values"


def _source_words(words: str) -> Callable[[str], str]:
    special = {"all": f"every operand {words}", "nodes": "Constant nodes"}
    return lambda value: special.get(value, f"{value} {words}")


_KINDS = {
    "dtype": Kind(_with_dtype, _dtype_words),
    "opset": Kind(lambda call, value: replace(call, opset=int(value)), "opset {}".format),
    "constant": Kind(_with_source("constant"), _source_words("as a constant")),
    "fed": Kind(_with_source("fed"), _source_words("fed at run time")),
    "from-shape": Kind(_from_shape, _source_words("derived from Shape")),
    "dims": Kind(_with_dims, _DIMS_WORDS.__getitem__),
    "holds": Kind(_holding, _holds_words),
    "in": Kind(lambda call, value: replace(call, within=value), "a place in the body of {}".format),
    "after": Kind(_after, "an operand from {}".format),
    "then": Kind(lambda call, value: replace(call, then=value), "its result passed to {}".format),
    "option": Kind(_with_option, _OPTION_WORDS.__getitem__),
}
