"""A call is one use of an operator, before it is fitted to a schema. A rule gives an operator's calls."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

from tvm_matrix.model import ImporterOption
from tvm_matrix.onnx_tools.generating.operands import Operand

_NEWEST_OPSET = 29


class Unfit(Exception):
    """A feature does not apply to this call, or no version of the schema takes the call."""


@dataclass(frozen=True)
class Call:
    operator: str
    # Operands and attributes by name. `x`, `y` and `z` are the first three inputs, whatever the schema calls
    # them. None leaves one out.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # A number of outputs, or a flag for each that says whether it is asked for.
    outputs: int | tuple[bool, ...] = 1
    # The opsets in which the call is valid, beyond what the schema can tell.
    since: int = 1
    until: int = _NEWEST_OPSET
    # Nodes in ONNX's text syntax take the place of the one node. They write `out`, `out1` and so on.
    # `$T` stands for the dtype's name there, and `$code` for its number.
    text: str | None = None
    # The dtypes that such a text allows besides float32. None leaves that to the operator's schema.
    dtypes: tuple[str, ...] | None = None
    # Arguments that are added only where the schema has such an attribute, or requires such an input.
    where_needed: Mapping[str, Any] = field(default_factory=dict)
    # The operand whose type is the call's own dtype. The default is the first.
    typed_by: str | None = None
    # The nodes draw random numbers, but their outputs are always the same.
    steady: bool = False
    # Constants are written as Constant nodes, and not as initializers.
    constant_nodes: bool = False

    # Only features set the remaining fields.
    opset: int | None = None
    dtype: str | None = None
    operand_dtypes: Mapping[str, str] = field(default_factory=dict)
    dims: Literal["fixed", "symbolic", "batch", "unnamed"] = "fixed"
    within: str | None = None
    after: str | None = None
    then: str | None = None
    option: ImporterOption | None = None

    @property
    def operands(self) -> dict[str, Operand]:
        return {name: value for name, value in self.arguments.items() if isinstance(value, Operand)}

    @property
    def output_flags(self) -> tuple[bool, ...]:
        return (True,) * self.outputs if isinstance(self.outputs, int) else self.outputs

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A change is one of the fields that a rule may set, or else an argument."""
        own = {name: value for name, value in changes.items() if name in _FIELDS_OF_RULES}
        arguments = {name: value for name, value in changes.items() if name not in own}
        own["since"] = max(self.since, own.get("since", 1)) if "until" not in own else own.get("since", 1)
        return replace(self, arguments={**self.arguments, **arguments}, **own)


_FIELDS_OF_RULES = {
    "outputs",
    "since",
    "until",
    "text",
    "dtypes",
    "where_needed",
    "typed_by",
    "steady",
    "constant_nodes",
}


class Form(NamedTuple):
    """A form is a named change to a plain call. The name is part of ids, so it never changes."""

    name: str
    changes: Mapping[str, Any]


class Rule(NamedTuple):
    plain: Call
    forms: Mapping[str, Form]
    # Each result comes from one place of each operand, comes from many places, or is only moved.
    nature: Literal["elementwise", "combines", "moves"]
    # Each form `to=...` is tried with every common dtype, because the two together choose the code.
    forms_by_dtypes: bool = False


def form(name: str, /, **changes: Any) -> Form:
    return Form(name, changes)


def each(argument: str, /, *values: Any, **changes: Any) -> list[Form]:
    """Returns a form for each value of an attribute or a setting, named as in `strides=2,2`."""
    return [Form(f"{argument}={_spelt(value)}", {argument: value, **changes}) for value in values]


def _spelt(value: Any) -> str:
    value = value.given if isinstance(value, Operand) else value
    return ",".join(map(_spelt, value)) or "none" if isinstance(value, list | tuple) else str(value)


def rules(
    operators: str,
    nature: Literal["elementwise", "combines", "moves"],
    plain: Mapping[str, Any],
    *forms: Form | Iterable[Form],
    dtypes: str | None = None,
    forms_by_dtypes: bool = False,
) -> dict[str, Rule]:
    """Returns one rule for several operators. The grid leaves out a form that one of them lacks."""
    flat = [one for item in forms for one in ([item] if isinstance(item, Form) else item)]
    by_name = {one.name: one for one in flat}
    assert len(by_name) == len(flat), f"two forms of {operators} have one name"
    types = tuple(dtypes.split()) if dtypes else None
    return {
        operator: Rule(Call(operator, dtypes=types).changed(plain), by_name, nature, forms_by_dtypes)
        for operator in operators.split()
    }
