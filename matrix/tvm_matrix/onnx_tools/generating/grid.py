"""This module lists the features that the grid combines for an operator. It knows no operator by name.

Each feature is first tried alone. Pairs follow where two features meet in an importer's code. Where a
feature mostly reaches code that all operators share, a fixed sample is enough.
"""

import contextlib
import hashlib
from collections.abc import Iterator
from functools import cache
from typing import TypeAlias

from tvm_matrix.onnx_tools.generating.calls import Call, Rule, Unfit
from tvm_matrix.onnx_tools.generating.features import call_with
from tvm_matrix.onnx_tools.generating.operands import SPECIAL_INTEGERS
from tvm_matrix.onnx_tools.generating.placing import Placed, dtypes_within, place
from tvm_matrix.onnx_tools.generating.rules import RULES
from tvm_matrix.onnx_tools.generating.rules.unjudged import is_unjudged
from tvm_matrix.onnx_tools.generating.schemas import schema_at, versions_of

Features: TypeAlias = tuple[str, ...]
# This is a candidate for the grid, with the share of such candidates that are taken.
Candidate: TypeAlias = tuple[Features, float]

COMMON_DTYPES = (
    "float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "bool",
)  # fmt: skip
# Broadcasting meant something else before this opset, so only the plain call goes further back.
_OLDEST_FOR_FORMS = 8
_PLACES = ("first", "middle", "last")
_FOR_EVERY_CALL: dict[Features, float] = {
    ("constant=all",): 1,
    ("fed=all",): 1,
    ("dims=symbolic",): 1,
    ("dims=unnamed",): 1,
    ("option=keep-params",): 1,
    # An importer folds constants itself, and integers are where its arithmetic may differ from ONNX's.
    ("dtype=int64", "constant=all"): 1,
    ("dtype=int32", "constant=all"): 0.3,
    ("constant=all", "constant=nodes"): 0.3,
    ("dims=batch",): 0.2,
    ("option=given-shapes",): 0.15,
    ("option=raw-names",): 0.05,
}
_FOR_ONE_NODE: dict[Features, float] = {
    ("in=If",): 0.4,
    ("in=Loop",): 0.15,
    ("after=Reshape",): 0.2,
    ("dims=symbolic", "after=Reshape"): 0.5,
    ("then=Shape",): 0.3,
    ("then=Flatten",): 0.2,
}
_WITH_ANY_FORM = {
    "constant=all": 0.15,
    "dims=unnamed": 0.05,
    "option=keep-params": 0.04,
    **dict.fromkeys(["dtype=float16", "dtype=float64", "dtype=int32", "dtype=int64"], 0.02),
}
_WITH_AN_IDIOM = (
    "dims=symbolic",
    "dims=batch",
    "dims=unnamed",
    "dtype=float16",
    "constant=nodes",
    "option=keep-params",
)


def by_chance(share: float, *name: str) -> bool:
    """Whether a name is among this share of all names. The answer does not depend on what else is listed."""
    return int.from_bytes(hashlib.sha256("/".join(name).encode()).digest()[:4]) < share * 2**32


@cache
def grid_of(operator: str) -> list[Features]:
    """Returns the features of each case. Of two that give the same call, the simpler stays."""
    rule = RULES[operator]
    candidates = [
        *_around_the_plain_call(rule),
        *(one for name in rule.forms for one in _around_a_form(rule, name)),
    ]
    taken = (
        one
        for one, share in candidates
        if by_chance(share, operator, *one) and not is_unjudged(operator, one)
    )
    found: dict[str, Features] = {}
    for features in sorted(taken, key=len):
        with contextlib.suppress(Unfit):
            call = call_with(rule, features)
            found.setdefault(_identity(call, place(call)), features)
    return list(found.values())


def dtype_features(rule: Rule, features: Features = ()) -> list[str]:
    """Returns a feature for each type that some version allows, for the call and for each free operand."""
    call = call_with(rule, features)
    schemas = list(filter(None, (schema_at(call.operator, one) for one in versions_of(call.operator))))
    if call.text:
        own = call.dtypes or [dtype for schema in schemas for dtype in dtypes_within(schema)]
        return [f"dtype={dtype}" for dtype in dict.fromkeys(own)]
    found: dict[str, None] = {}
    for schema in schemas:
        with contextlib.suppress(Unfit):
            parameters = place(call_with(rule, (*features, f"opset={schema.version}"))).parameters
            prefixes = {parameters[call.typed_by or next(iter(parameters))].constraint: ""}
            for name, parameter in parameters.items():
                prefix = prefixes.setdefault(parameter.constraint, f"{name}:")
                found |= dict.fromkeys(f"dtype={prefix}{dtype}" for dtype in parameter.dtypes)
    return list(found)


def is_common(dtype_feature: str) -> bool:
    return dtype_feature.removeprefix("dtype=").rpartition(":")[2] in COMMON_DTYPES


def _around_the_plain_call(rule: Rule) -> Iterator[Candidate]:
    plain = rule.plain
    singles = [
        *dtype_features(rule),
        *(f"opset={version}" for version in versions_of(plain.operator)),
        *(f"{kind}={name}" for kind in ("constant", "fed", "from-shape") for name in plain.operands),
    ]
    yield from ((features, 1) for features in [(), *((one,) for one in singles), *_special_values(rule)])
    yield from (((f"from-shape={name}", "dims=symbolic"), 1) for name in plain.operands)
    yield from (_FOR_EVERY_CALL if plain.text else _FOR_EVERY_CALL | _FOR_ONE_NODE).items()


def _special_values(rule: Rule) -> list[Features]:
    """Only an operator that combines many values can treat a place differently from the others."""
    places = _PLACES if rule.nature == "combines" else ("spread",)
    floats = [f"{name}-{where}" for name in ("nan", "inf", "minus-inf") for where in places]
    integers = [("int64", f"{name}-{where}") for name in SPECIAL_INTEGERS for where in places]
    if rule.nature == "moves":
        floats, integers = floats[:1], integers[:1]
    elif rule.nature == "combines":
        floats += ["minus-inf-all", "hundred-middle"]
    else:
        floats.append("edges")
        integers += [("int32", f"{name}-spread") for name in SPECIAL_INTEGERS]
    return [
        *((f"holds={one}",) for one in floats),
        *((f"dtype={dtype}", f"holds={one}") for dtype, one in integers),
    ]


def _around_a_form(rule: Rule, name: str) -> Iterator[Candidate]:
    try:
        call = call_with(rule, [name])
        placed = place(call)
    except Unfit:
        return
    yield (name,), 1
    if call.text and not rule.plain.text:
        yield from (((name, other), 1) for other in _WITH_AN_IDIOM)
        return
    # A form with a value in its name sets an attribute or a setting. The others mostly change shapes.
    share = 1 if "=" in name else 0.3
    brought = call.operands.keys() - rule.plain.operands.keys()
    others = _WITH_ANY_FORM | {"dims=symbolic": share if rule.nature != "elementwise" else 0.1}
    others |= {f"opset={version}": share for version in _other_meanings(call.operator, placed.opset)}
    if "=" in name and name == next(
        one for one in rule.forms if one.startswith(f"{name.partition('=')[0]}=")
    ):
        others["dims=unnamed"] = 1 if rule.nature != "elementwise" else 0.1
    if brought or any(one.given is not None for one in placed.operands.values()):
        others["fed=all"] = 1 if brought else share
    if brought and name == _first_to_bring(rule, brought):
        free = (
            one for one in dtype_features(rule, (name,)) if one[len("dtype=") :].partition(":")[0] in brought
        )
        others |= dict.fromkeys(filter(is_common, free), 1)
    if rule.forms_by_dtypes and name.startswith("to="):
        crossed = [*(f"dtype={dtype}" for dtype in COMMON_DTYPES), "holds=nan-spread", "holds=edges"]
        others |= dict.fromkeys(crossed, 1)
    yield from (((name, other), chance) for other, chance in others.items())
    for key, operand in call.operands.items():
        if key in brought or (operand.given is None and operand != rule.plain.operands[key]):
            # Shape gives a vector, which is what an operator on shapes mostly meets.
            chance = 1 if key in brought or name.startswith("vector") else 0.25
            yield (name, f"from-shape={key}"), chance if rule.nature != "elementwise" else chance / 2
            yield (name, f"from-shape={key}", "dims=symbolic"), chance


def _first_to_bring(rule: Rule, operands: set[str]) -> str:
    return next(
        name
        for name, one in rule.forms.items()
        if operands <= rule.plain.changed(one.changes).operands.keys()
    )


def _other_meanings(operator: str, opset: int) -> list[int]:
    """Returns an opset for each other way in which the operator takes or means its arguments."""
    seen, found = [], []
    for version in (opset, *(max(one, _OLDEST_FOR_FORMS) for one in reversed(versions_of(operator)))):
        schema = schema_at(operator, version)
        if schema and (schema.signature, schema.defaults) not in seen:
            seen.append((schema.signature, schema.defaults))
            found.append(version)
    return found[1:]


def _identity(call: Call, placed: Placed) -> str:
    surroundings = call.dims, call.constant_nodes, call.within, call.after, call.then, call.option
    return repr((placed._replace(parameters={}), call.outputs, call.text, surroundings))
