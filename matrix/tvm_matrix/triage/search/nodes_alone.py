"""This module runs nodes alone on the oracle's values, so that none is blamed for another's error."""

from collections.abc import Iterator, Sequence

import onnx

from tvm_matrix.onnx_tools.cutting import FEEDS, MAX_TRACED_BYTES, Cutter
from tvm_matrix.onnx_tools.graphs import Arrays, Specimen
from tvm_matrix.triage.search.failure import Failure, diverging_outputs

_MAX_AT_ONCE = 200


def first_wrong_alone(failure: Failure, cutter: Cutter, nodes: Sequence[int]) -> int | None:
    """Finds the first such node. Many nodes share one model, because each compilation takes time."""
    # TVM treats arithmetic on shapes apart, and would not know it for that once its operands are constants.
    of_data = [index for index in nodes if not cutter.varying.isdisjoint(cutter.graph.node[index].output)]
    found = (_first_wrong(failure, cutter, batch) for batch in _batches(cutter, of_data))
    return next((index for index in found if index is not None), None)


def is_wrong_alone(failure: Failure, cutter: Cutter, index: int) -> bool:
    return any(failure.run(cutter.cut([index], feed=feed)).cell.mismatch for feed in FEEDS)


def _batches(cutter: Cutter, nodes: Sequence[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    size = 0
    for index in nodes:
        own = cutter.bytes_of([*cutter.reads[index], *cutter.graph.node[index].output])
        if batch and (size + own > MAX_TRACED_BYTES or len(batch) == _MAX_AT_ONCE):
            yield batch
            batch, size = [], 0
        batch.append(index)
        size += own
    yield from filter(None, [batch])


def _first_wrong(failure: Failure, cutter: Cutter, nodes: list[int]) -> int | None:
    cutter.fetch(name for index in nodes for name in (*cutter.reads[index], *cutter.graph.node[index].output))
    parts = [cutter.cut([index], feed="concrete") for index in nodes]
    trial = failure.run(_side_by_side(parts))
    wrong = diverging_outputs(trial) if trial.cell.mismatch else {}
    if trial.cell.outcome == "pass" or len(nodes) == 1:
        return nodes[0] if wrong else None
    if wrong and "count" not in wrong.values():
        owners = [index for index, part in zip(nodes, parts, strict=True) for _ in part.outputs]
        return owners[min(wrong)]
    # One of them cannot run like this, or leaves out an output.
    halves = nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :]
    found = (_first_wrong(failure, cutter, half) for half in halves)
    return next((index for index in found if index is not None), None)


def _side_by_side(parts: Sequence[Specimen]) -> Specimen:
    if len(parts) == 1:
        return parts[0]
    first = parts[0].model
    version = max(part.model.ir_version for part in parts)
    model = onnx.ModelProto(ir_version=version, opset_import=first.opset_import, functions=first.functions)
    inputs: Arrays = {}
    for number, part in enumerate(parts):
        model.graph.MergeFrom(onnx.compose.add_prefix_graph(part.model.graph, f"n{number}_"))
        inputs |= {f"n{number}_{name}": array for name, array in part.inputs.items()}
    return Specimen(model, inputs)
