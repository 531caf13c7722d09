"""This module fits a call to one version of its operator's schema: the inputs, attributes and types."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tvm_matrix.onnx_tools.generating.calls import Call, Unfit
from tvm_matrix.onnx_tools.generating.operands import Operand, fits_in
from tvm_matrix.onnx_tools.generating.schemas import Parameter, Schema, schema_at, versions_of

# The onnx of every release from 0.7 on reads this opset, and exporters still write it.
USUAL_OPSET = 17
_POSITIONS = ("x", "y", "z")
_OLDER_NAMES = {"input_mean": "mean", "input_var": "var", "K": "k", "constant_value": "value"}
_USUAL_DTYPES = ("float32", "int64", "int32", "uint8", "bool")
# Before this opset an axis or an index may not count from the end, though the checker does not say so.
_COUNTS_FROM_THE_END = 11
_MAY_COUNT_FROM_THE_END = ("axis", "axes", "indices")


class Placed(NamedTuple):
    opset: int
    # The names of the node's operands in order, with "" for one that is left out.
    inputs: list[str]
    operands: dict[str, Operand]
    dtypes: dict[str, str]
    attributes: dict[str, Any]
    # The call's own dtype.
    dtype: str
    # The schema's parameter for each operand. A call that is text has none.
    parameters: dict[str, Parameter]


def place(call: Call) -> Placed:
    """Takes the call's own opset, or else the usual one, or else the nearest that fits. Raises Unfit."""
    for opset in [call.opset] if call.opset else _opsets_to_try(call):
        try:
            placed = _place_at(call, opset)
        except Unfit:
            continue
        if all(fits_in(operand, placed.dtypes[name]) for name, operand in placed.operands.items()):
            return placed
    raise Unfit


def _opsets_to_try(call: Call) -> Iterator[int]:
    versions = sorted({*versions_of(call.operator), call.since, call.until})
    yield USUAL_OPSET
    yield from (version for version in versions if version > USUAL_OPSET)
    yield from (version for version in reversed(versions) if version < USUAL_OPSET)


def _place_at(call: Call, opset: int) -> Placed:
    schema = schema_at(call.operator, opset)
    if not call.since <= opset <= call.until:
        raise Unfit
    if call.text:
        return _place_text(call, opset, schema)
    if schema is None or len(call.output_flags) > schema.max_outputs:
        raise Unfit
    inputs, operands, attributes = _sorted_arguments(call, schema)
    missing = any(
        one.is_required and not name for one, name in zip(schema.inputs, [*inputs, *[""] * 9], strict=False)
    )
    if missing or not schema.required_attributes <= attributes.keys() or not _is_allowed(call, opset):
        raise Unfit
    parameters = {
        name: schema.inputs[min(at, len(schema.inputs) - 1)] for at, name in enumerate(inputs) if name
    }
    dtypes = _dtypes(call, operands, parameters)
    own = dtypes[call.typed_by or next(iter(parameters))]
    return Placed(opset, inputs, operands, dtypes, attributes, own, parameters)


def _sorted_arguments(call: Call, schema: Schema) -> tuple[list[str], dict[str, Operand], dict[str, Any]]:
    """Sorts the arguments into inputs and attributes, since a newer version may have moved one."""
    names = [one.name for one in schema.inputs]
    needed = {*schema.attributes, *(one.name for one in schema.inputs if one.is_required)}
    arguments = {name: value for name, value in call.where_needed.items() if name in needed}
    arguments |= {name: value for name, value in call.arguments.items() if value is not None}
    places: dict[int, str] = {}
    attributes = {}
    for name, value in arguments.items():
        known = name if name in names or name in schema.attributes else _OLDER_NAMES.get(name, name)
        if isinstance(value, Operand) and (name in _POSITIONS or known in names):
            places[_POSITIONS.index(name) if name in _POSITIONS else names.index(known)] = name
        elif known in schema.attributes:
            attributes[known] = _as_attribute(call, name, value, schema.attributes[known])
        else:
            raise Unfit
    if max(places) >= len(names) and not schema.inputs[-1].is_variadic:
        raise Unfit
    inputs = [places.get(at, "") for at in range(max(places) + 1)]
    if "" in inputs and schema.inputs[-1].is_variadic:
        raise Unfit
    return inputs, {name: arguments[name] for name in inputs if name}, attributes


def _as_attribute(call: Call, name: str, value: Any, kind: str) -> Any:
    if isinstance(value, Operand):
        if value.source != "constant" or not value.given or name in call.operand_dtypes:
            raise Unfit
        is_list = kind in ("INTS", "FLOATS")
        value = list(value.given) if is_list else value.given[0]
    if kind == "FLOATS":
        return list(map(float, value))
    return float(value) if kind == "FLOAT" else value


def _is_allowed(call: Call, opset: int) -> bool:
    """Checks the limits that only ONNX's prose states."""
    given = {name: value for name, value in call.arguments.items() if value is not None}
    if "pads" in given and given.get("auto_pad", "NOTSET") != "NOTSET":
        return False
    for value in (given[name] for name in _MAY_COUNT_FROM_THE_END if name in given):
        numbers = (value.given or ()) if isinstance(value, Operand) else value
        if (
            opset < _COUNTS_FROM_THE_END
            and min(numbers if isinstance(numbers, list | tuple) else [numbers], default=0) < 0
        ):
            return False
    return True


def _dtypes(call: Call, operands: dict[str, Operand], parameters: dict[str, Parameter]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for name, parameter in parameters.items():
        chosen.setdefault(parameter.constraint, operands[name].dtype or _usual(operands[name], parameter))
    own = parameters[call.typed_by or next(iter(parameters))].constraint
    plain = chosen[own]
    for name, parameter in parameters.items():
        # A weight with a constraint of its own, as a scale may have, still follows the data where it can.
        follows = (
            chosen[parameter.constraint] == plain and "float" in plain and "(" not in parameter.constraint
        )
        if call.dtype and (
            parameter.constraint == own
            or (follows and call.dtype in parameter.dtypes and operands[name].dtype is None)
        ):
            chosen[parameter.constraint] = call.dtype
    for name, dtype in call.operand_dtypes.items():
        if name not in parameters:
            raise Unfit
        chosen[parameters[name].constraint] = dtype
    if any(chosen[one.constraint] not in one.dtypes for one in parameters.values()):
        raise Unfit
    return {name: chosen[parameter.constraint] for name, parameter in parameters.items()}


def _usual(operand: Operand, parameter: Parameter) -> str:
    whole = operand.given is not None and all(type(value) is int for value in operand.given)
    order = ("int64", *_USUAL_DTYPES) if whole else _USUAL_DTYPES
    return next((dtype for dtype in order if dtype in parameter.dtypes), parameter.dtypes[0])


def _place_text(call: Call, opset: int, schema: Schema | None) -> Placed:
    dtype = call.dtype or "float32"
    # A sequence or a body holds only the types that its operator allows at this opset.
    allowed = call.dtypes or (dtypes_within(schema) if schema else ())
    if call.operand_dtypes or (call.dtype and dtype not in allowed):
        raise Unfit
    operands = call.operands
    dtypes = {name: operand.dtype or _of_values(operand) or dtype for name, operand in operands.items()}
    return Placed(opset, list(operands), operands, dtypes, {}, dtype, {})


def dtypes_within(schema: Schema) -> tuple[str, ...]:
    return max([schema.output_dtypes, *(one.dtypes for one in schema.inputs)], key=len)


def _of_values(operand: Operand) -> str | None:
    """In a call that is text, whole numbers and flags keep their type, and all else takes the call's."""
    if operand.given is None:
        return None
    return {bool: "bool", int: "int64"}.get(type(operand.given[0]) if operand.given else int)
