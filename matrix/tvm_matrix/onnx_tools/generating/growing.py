"""This module grows a random graph, one call at a time. Call it in an `Isolated` helper.

Each call takes several features at once, with other sizes and values than the grid has. onnxruntime runs the
graph after each call, so that the next one sees real shapes, and a call that it refuses is taken back.
"""

import contextlib
import random
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tvm_matrix.onnx_tools.generating.building import Graph
from tvm_matrix.onnx_tools.generating.calls import Call, Rule, Unfit
from tvm_matrix.onnx_tools.generating.features import call_with
from tvm_matrix.onnx_tools.generating.grid import COMMON_DTYPES
from tvm_matrix.onnx_tools.generating.operands import is_within
from tvm_matrix.onnx_tools.generating.placing import place
from tvm_matrix.onnx_tools.generating.rules import RULES
from tvm_matrix.onnx_tools.graphs import Specimen, reads
from tvm_matrix.onnx_tools.runtimes import OracleRefused, run_onnxruntime

_CALLS = (1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8)
_OPSETS = (11, 13, 15, 17, 17, 18, 18, 19, 20, 21)
_DIMS = {"dims=fixed": 6, "dims=symbolic": 3, "dims=batch": 2, "dims=unnamed": 0.5}
_DTYPES = dict.fromkeys(COMMON_DTYPES, 1) | {"float32": 14, "int64": 5, "int32": 3, "float16": 3}
# These sizes lie around a warp and a block of threads, where a GPU's schedule changes.
_SIZES = (1, 1, 2, 3, 4, 5, 7, 8, 16, 31, 33, 65, 130)
# Exporters join other operators with these, so they are drawn more often.
_GLUE = dict.fromkeys(
    ["Add", "Cast", "Concat", "Div", "Expand", "Gather", "Mul", "Reshape", "Shape", "Slice", "Squeeze", "Sub",
     "Transpose", "Unsqueeze", "Where"],
    4,
)  # fmt: skip
_ATTEMPTS = 12
_MAX_VALUES = 20_000
# Larger values would make the next call overflow, or drown its other operands.
_MAX_MAGNITUDE = 1e4


class Grown(NamedTuple):
    specimen: Specimen
    # The operators and features that it was made from. `weights` has these as its keys.
    ingredients: tuple[str, ...]


def grow(seed: str, weights: Mapping[str, float]) -> Grown | None:
    """The same seed and weights give the same graph. An ingredient with no weight has the weight 1."""
    grower = _Grower(seed, weights)
    for number in range(grower.random.choice(_CALLS)):
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(Unfit, OracleRefused):
                grower.add_call(number)
                break
    return grower.finish()


class _Grower:
    def __init__(self, seed: str, weights: Mapping[str, float]) -> None:
        self.random, self._seed, self._weights = random.Random(seed), seed, weights
        dims, opset = self._pick(_DIMS), self.random.choice(_OPSETS)
        self._graph = Graph(opset, dims.removeprefix("dims="), constant_nodes=self.random.random() < 0.15)
        self._ingredients = [dims]
        # The value of each result so far, the newest last.
        self._results: dict[str, NDArray[Any]] = {}

    def add_call(self, number: int) -> None:
        operators = {name: _GLUE.get(name, 1) for name, rule in RULES.items() if not rule.plain.text}
        rule = RULES[self._pick(operators)]
        operator, forms = rule.plain.operator, self._forms(rule)
        call = call_with(rule, [*forms, f"opset={self._graph.opset}"])
        # A text names its own tensors, so it can only come first.
        if call.text and self._results:
            raise Unfit
        bound: dict[str, str] = {}
        if self._results:
            call, bound = self._joined(call)
        else:
            dtype = self._pick({f"dtype={name}": weight for name, weight in _DTYPES.items()})
            call = replace(self._resized(call), dtype=dtype.removeprefix("dtype="))
        sources = self._sources(call, bound)
        call = call_with(rule._replace(plain=call), sources)
        placed = place(call)
        if any(placed.dtypes[key] != self._results[name].dtype.name for key, name in bound.items()):
            raise Unfit
        graph = deepcopy(self._graph)
        outputs = graph.add_call(
            call, placed, f"{self._seed} {number}", "" if call.text else f"_{number}", bound
        )
        values = run_onnxruntime(*graph.specimen(outputs))
        if not all(map(_is_tame, values)):
            raise Unfit
        self._graph = graph
        self._results |= zip(outputs, values, strict=True)
        own = (f"{operator}/{feature}" for feature in (*forms, *sources))
        self._ingredients += [operator, f"dtype={placed.dtype}", *own]

    def finish(self) -> Grown | None:
        if not self._results:
            return None
        used = {name for node in self._graph.nodes for name in reads(node)}
        specimen = self._graph.specimen([name for name in self._results if name not in used])
        return Grown(specimen, tuple(dict.fromkeys(self._ingredients)))

    def _pick(self, choices: Mapping[str, float], prefix: str = "") -> str:
        leaning = [weight * self._weights.get(prefix + name, 1) for name, weight in choices.items()]
        return self.random.choices(list(choices), leaning)[0]

    def _some(self, choices: Sequence[str], counts: Sequence[int], prefix: str) -> list[str]:
        count = self.random.choice(counts) if choices else 0
        return list(dict.fromkeys(self._pick(dict.fromkeys(choices, 1), prefix) for _ in range(count)))

    def _forms(self, rule: Rule) -> list[str]:
        forms = self._some(list(rule.forms), (0, 1, 1, 2, 2, 3), f"{rule.plain.operator}/")
        # A text takes no argument of another form.
        return next(([name] for name in forms if "text" in rule.forms[name].changes), forms)

    def _sources(self, call: Call, bound: Mapping[str, str]) -> list[str]:
        free = [key for key in call.operands if key not in bound]
        choices = [f"{kind}={key}" for key in free for kind in ("constant", "fed", "from-shape")]
        return self._some(choices, (0, 0, 0, 1, 1, 2), f"{call.operator}/")

    def _resized(self, call: Call) -> Call:
        """Changes some sizes. Operands keep the sizes that they share, so the call mostly stays valid."""
        drawn = {key: operand for key, operand in call.operands.items() if operand.given is None}
        sizes = sorted({size for operand in drawn.values() for size in operand.shape if size > 1})
        new = {size: self.random.choice(_SIZES) for size in sizes if self.random.random() < 0.3}
        resized = {
            key: replace(operand, shape=tuple(new.get(size, size) for size in operand.shape))
            for key, operand in drawn.items()
        }
        if any(operand.size > _MAX_VALUES for operand in resized.values()):
            raise Unfit
        return call.changed(resized)

    def _joined(self, call: Call) -> tuple[Call, dict[str, str]]:
        """Makes earlier results the call's operands. Returns the call, and the result for each of those."""
        data = [key for key, operand in call.operands.items() if operand.given is None]
        if not data:
            raise Unfit
        names = list(self._results)
        key = data[0] if self.random.random() < 0.8 else self.random.choice(data)
        name = names[-1] if self.random.random() < 0.75 else self.random.choice(names)
        value, shape = self._results[name], call.operands[key].shape
        alike = [other for other in data if call.operands[other].shape == shape]
        bound = {key: name}
        for other in alike:
            twins = [
                one
                for one, array in self._results.items()
                if (array.shape, array.dtype) == (value.shape, value.dtype)
            ]
            if other != key and self.random.random() < 0.4:
                bound[other] = self.random.choice(twins)
        if not all(
            is_within(call.operands[other].domain, self._results[one]) for other, one in bound.items()
        ):
            raise Unfit
        call = call.changed({other: replace(call.operands[other], shape=value.shape) for other in alike})
        is_own = key == (call.typed_by or next(iter(call.operands))) or value.dtype != bool
        return replace(call, dtype=value.dtype.name) if is_own else call, bound


def _is_tame(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype.name not in COMMON_DTYPES or value.size > _MAX_VALUES:
        return False
    return bool(np.all(np.abs(value.astype(float)) <= _MAX_MAGNITUDE))
