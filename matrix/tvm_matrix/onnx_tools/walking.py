"""This module computes a model one node at a time, each by an oracle that has a say on that node."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import onnx

from tvm_matrix.onnx_tools.graphs import attribute_of, default_opset, reads
from tvm_matrix.onnx_tools.hearing import Hearing, Stuck
from tvm_matrix.onnx_tools.steps import Step, value_of
from tvm_matrix.onnx_tools.undefined import Mask, inherited, loses_its_shape, undefined_in

# A long loop would take minutes here, and is left to onnxruntime.
_MAX_STEPS = 20_000


class Known(NamedTuple):
    """This is what is known of one tensor or sequence."""

    value: Any = None
    # The places that are undefined, in the tensor's shape. None if there are none.
    mask: Mask | None = None
    # Not even its shape is defined.
    shapeless: bool = False


_SHAPELESS = Known(shapeless=True)


@dataclass
class Walk:
    model: onnx.ModelProto
    hearing: Hearing
    # What was met that ONNX does not define, in words.
    undefined: dict[str, None] = field(default_factory=dict)
    # An implementation may refuse to compute one of those.
    may_refuse: bool = False
    # An undefined value decides a shape, an index or a branch, so anything may happen at run time.
    derailed: bool = False
    _steps: int = 0

    def run(self, inputs: Mapping[str, Any]) -> list[Known]:
        """Raises `Stuck`, or numpy's errors, where a node is invalid or beyond every oracle."""
        return self._graph(self.model.graph, {name: Known(value) for name, value in inputs.items()})

    def _graph(self, graph: onnx.GraphProto, given: Mapping[str, Known]) -> list[Known]:
        scope = {tensor.name: Known(value_of(tensor)) for tensor in graph.initializer} | dict(given)
        needs = [reads(node) for node in graph.node]
        last_use = {name: index for index, names in enumerate(needs) for name in names}
        last_use |= {value.name: len(needs) for value in graph.output}
        for index, (node, names) in enumerate(zip(graph.node, needs, strict=True)):
            results = self._node(node, {name: scope[name] for name in names})
            scope.update(zip(filter(None, node.output), results, strict=True))
            for name in names:
                if last_use[name] == index:
                    del scope[name]
        return [scope[value.name] for value in graph.output]

    def _node(self, node: onnx.NodeProto, scope: Mapping[str, Known]) -> list[Known]:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise Stuck("it takes too many steps")
        step = Step(node, {name: known.value for name, known in scope.items()}, self.model)
        if any(known.shapeless for known in scope.values()):
            return self._lost(node)
        if step.operator == "Constant" and node.attribute[0].name == "value":
            return [Known(value_of(node.attribute[0].t))]
        if step.operator.startswith("Optional"):
            return [_through_optional(step.operator, scope[node.input[0]] if any(node.input) else Known())]
        if step.operator in ("If", "Loop") or (step.operator == "Scan" and default_opset(self.model) > 8):
            results = {"If": self._if, "Loop": self._loop, "Scan": self._scan}[step.operator](node, scope)
            if results is None:
                return self._lost(node)
            return [known for name, known in zip(node.output, results, strict=False) if name]
        return self._operator(step, {name: k.mask for name, k in scope.items() if k.mask is not None})

    def _operator(self, step: Step, masks: Mapping[str, Mask]) -> list[Known]:
        if loses_its_shape(step, masks):
            return self._lost(step.node)
        places = inherited(step, masks)
        for row, mask in undefined_in(step):
            self.undefined[row.what] = None
            if row.shapeless:
                return self._lost(step.node)
            if row.made_safe:
                step, self.may_refuse = row.made_safe(step, mask), True
            places = [own | mask for own in places]
        results = self.hearing.results_of(step, doubtful=any(mask.any() for mask in places))
        return [_known(result, mask) for result, mask in zip(results, places, strict=True)]

    def _lost(self, node: onnx.NodeProto) -> list[Known]:
        self.derailed = True
        return [_SHAPELESS for name in node.output if name]

    def _body(self, body: onnx.GraphProto, scope: Mapping[str, Known], fed: Sequence[Known]) -> list[Known]:
        self._steps += 1
        return self._graph(
            body, {**scope, **{value.name: k for value, k in zip(body.input, fed, strict=False)}}
        )

    def _if(self, node: onnx.NodeProto, scope: Mapping[str, Known]) -> list[Known] | None:
        condition = scope[node.input[0]]
        if not _is_defined(condition):
            return None
        branch = "then_branch" if condition.value.item() else "else_branch"
        return self._body(attribute_of(node, branch, None), scope, ())

    def _loop(self, node: onnx.NodeProto, scope: Mapping[str, Known]) -> list[Known] | None:
        limit, condition, *state = (scope[name] if name else Known() for name in node.input)
        body, rows = attribute_of(node, "body", None), []
        if not _is_defined(limit):
            return None
        going = condition if node.input[1] else Known(np.array(True))
        for trip in range(limit.value.item()) if node.input[0] else itertools.count():
            if not _is_defined(going):
                return None
            if not going.value.item():
                break
            if self._steps > _MAX_STEPS:
                raise Stuck("it takes too many steps")
            going, *results = self._body(body, scope, [Known(np.array(trip, np.int64)), going, *state])
            state, row = results[: len(state)], results[len(state) :]
            rows.append(row)
        return [*state, *(_stacked(column, 0) for column in zip(*rows, strict=True))]

    def _scan(self, node: onnx.NodeProto, scope: Mapping[str, Known]) -> list[Known]:
        def setting(name: str, position: int) -> int:
            values = attribute_of(node, name, None)
            return int(values[position]) if values else 0

        operands, count = [scope[name] for name in node.input], attribute_of(node, "num_scan_inputs", 0)
        state, columns, rows = operands[:-count], [], []
        for at, scanned in enumerate(operands[-count:]):
            items = _unstacked(scanned, setting("scan_input_axes", at))
            columns.append(items[::-1] if setting("scan_input_directions", at) else items)
        for items_now in zip(*columns, strict=True):
            results = self._body(attribute_of(node, "body", None), scope, [*state, *items_now])
            state = results[: len(state)]
            rows.append(results[len(state) :])
        stacks = [
            _stacked(
                column[::-1] if setting("scan_output_directions", at) else column,
                setting("scan_output_axes", at),
            )
            for at, column in enumerate(zip(*rows, strict=True))
        ]
        return [*state, *stacks]


def _through_optional(operator: str, held: Known) -> Known:
    """An optional is its element, or None. The reference evaluator would wrap it in a sequence."""
    if operator == "OptionalHasElement":
        return Known(np.array(held.value is not None))
    if operator == "OptionalGetElement" and held.value is None:
        raise Stuck("an empty optional has no element")
    return held


def _known(result: Any, mask: Mask) -> Known:
    if isinstance(result, np.ma.MaskedArray):
        result, mask = result.data, mask | np.ma.getmaskarray(result)
    if not isinstance(result, np.ndarray):
        return _SHAPELESS if mask.any() else Known(result)
    if not mask.any() or not result.size:
        return Known(result)
    mask, result = np.broadcast_to(mask, result.shape), result.copy()
    # What an oracle leaves there differs between processors.
    result[mask] = "" if result.dtype.kind == "O" else 0
    return Known(result, mask)


def _is_defined(known: Known) -> bool:
    return known.mask is None and not known.shapeless


def _mask_of(known: Known) -> Mask:
    return np.zeros(known.value.shape, bool) if known.mask is None else known.mask


def _stacked(items: Sequence[Known], axis: int) -> Known:
    if any(item.shapeless for item in items):
        return _SHAPELESS
    return _known(np.stack([item.value for item in items], axis), np.stack(list(map(_mask_of, items)), axis))


def _unstacked(known: Known, axis: int) -> list[Known]:
    values, masks = np.moveaxis(known.value, axis, 0), np.moveaxis(_mask_of(known), axis, 0)
    return [_known(values[at, ...].copy(), masks[at, ...]) for at in range(len(values))]
