"""This module holds the closed sets of words, and the base of every stored type."""

from __future__ import annotations

import re
from typing import Annotated, Literal, TypeAlias, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt
from typing_extensions import TypeAliasType

Frontend: TypeAlias = Literal["relay", "relax"]
Stage: TypeAlias = Literal["import", "tune", "compile", "run", "compare"]
Outcome: TypeAlias = Literal[
    "pass", "wrong", "error", "unsupported", "crash", "timeout", "compiled", "n/a", "not-run", "broken"
]

FRONTENDS: tuple[Frontend, ...] = get_args(Frontend)
STAGES: tuple[Stage, ...] = get_args(Stage)
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
FAILURES: frozenset[Outcome] = frozenset({"wrong", "error", "unsupported", "crash", "timeout"})
# The only outcomes that belong in the denominator of a pass rate.
VERDICTS: frozenset[Outcome] = FAILURES | {"pass"}
# These outcomes say less about TVM than the others do. The one that says least is first.
_WEAK: tuple[Outcome, ...] = ("not-run", "broken", "compiled")

BUILD_ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$"
BuildId: TypeAlias = Annotated[str, Field(pattern=BUILD_ID_PATTERN)]


def strength(outcome: Outcome) -> int:
    """Ranks an outcome by how much it says. Where two results have the same cell, the higher is kept."""
    return _WEAK.index(outcome) if outcome in _WEAK else len(_WEAK)


def _check_pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a valid regular expression: {error}") from None
    return text


Pattern: TypeAlias = Annotated[str, AfterValidator(_check_pattern)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Tensor(Frozen):
    """An array. `data` is base64 of its C-order bytes, or of a JSON list for strings."""

    dtype: str
    shape: tuple[NonNegativeInt, ...]
    data: str


# A tensor, an ONNX sequence, or an empty ONNX optional.
Value = TypeAliasType("Value", "Tensor | tuple[Value, ...] | None")


class Noise(Frozen):
    """How far one output of a correct implementation may be off, at most and on average."""

    largest: float = 0
    mean: float = 0
