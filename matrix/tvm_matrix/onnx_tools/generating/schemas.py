"""This module reads what ONNX's schemas allow, in numpy's names for types."""

import re
from functools import cache
from typing import Any, NamedTuple, cast

import onnx
from onnx import defs


class Parameter(NamedTuple):
    name: str
    # Inputs with the same constraint must have the same type.
    constraint: str
    dtypes: tuple[str, ...]
    is_required: bool
    is_variadic: bool


class Schema(NamedTuple):
    version: int
    inputs: tuple[Parameter, ...]
    # The name of each attribute's type, and the names of those that must be given.
    attributes: dict[str, str]
    required_attributes: frozenset[str]
    # A default that changes between versions is a sign that the operator's meaning did too.
    defaults: dict[str, bytes]
    max_outputs: int
    output_dtypes: tuple[str, ...]

    @property
    def signature(self) -> tuple[object, ...]:
        """Versions with the same signature take the same arguments, though perhaps of other types."""
        return [(one.is_required, one.is_variadic) for one in self.inputs], sorted(self.attributes)


@cache
def versions_of(operator: str) -> tuple[int, ...]:
    return tuple(sorted(_every_schema().get(operator, ())))


@cache
def schema_at(operator: str, opset: int) -> Schema | None:
    """Returns None if the operator does not exist at this opset, or is deprecated there."""
    version = max((one for one in versions_of(operator) if one <= opset), default=None)
    found = _every_schema()[operator][version] if version else None
    if found is None or found.deprecated:
        return None
    options = defs.OpSchema.FormalParameterOption
    inputs = (
        Parameter(
            one.name,
            one.type_str,
            _dtypes(one.types),
            one.option == options.Single,
            one.option == options.Variadic,
        )
        for one in found.inputs
    )
    return Schema(
        found.since_version,
        tuple(inputs),
        {
            name: onnx.AttributeProto.AttributeType.Name(cast(Any, attribute.type).value)
            for name, attribute in found.attributes.items()
        },
        frozenset(name for name, attribute in found.attributes.items() if attribute.required),
        {name: attribute.default_value.SerializeToString() for name, attribute in found.attributes.items()},
        found.max_output,
        _dtypes(found.outputs[0].types),
    )


@cache
def code_of(dtype: str) -> int:
    return next(code for code in onnx.helper.get_all_tensor_dtypes() if _name_of(code) == dtype)


def onnx_name_of(dtype: str) -> str:
    return str(onnx.TensorProto.DataType.Name(code_of(dtype))).lower()


def _name_of(code: int) -> str:
    return "string" if code == onnx.TensorProto.STRING else onnx.helper.tensor_dtype_to_np_dtype(code).name


def _dtypes(types: set[str]) -> tuple[str, ...]:
    """Returns the types of the tensors, also of those that lie within a sequence or an optional."""
    names = {found[1] for text in types if (found := re.search(r"tensor\((\w+)\)", text))}
    codes = (onnx.TensorProto.DataType.Value(name.upper()) for name in names)
    return tuple(sorted(map(_name_of, codes)))


@cache
def _every_schema() -> dict[str, dict[int, defs.OpSchema]]:
    found: dict[str, dict[int, defs.OpSchema]] = {}
    for schema in defs.get_all_schemas_with_history():
        if not schema.domain:
            found.setdefault(schema.name, {})[schema.since_version] = schema
    return found
