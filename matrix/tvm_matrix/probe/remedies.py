"""Applies the remedies that a request asks for, and offers those that could change this program's fate."""

from __future__ import annotations

from typing import Any

import tvm

from .frontends import FRONTENDS, relay
from .protocol import Job
from .stages import Stages

# All that DecomposeOpsForInference rewrites.
_DECOMPOSED = ("relax.nn.batch_norm", "relax.tensor_to_shape")


def import_onnx(job: Job, model: Any, inputs: dict[str, Any], stages: Stages) -> Any:
    if job["frontend"] == "relay":
        shapes = {name: value.shape for name, value in inputs.items() if hasattr(value, "shape")}
        if "shapes" in job["program"]["remedies"]:
            return relay.import_onnx(model, inputs, shapes)
        if any(shapes.get(value.name) and not _has_fixed_shape(value) for value in model.graph.input):
            stages.offer("shapes")
    return FRONTENDS[job["frontend"]].import_onnx(model, inputs)


def _has_fixed_shape(value: Any) -> bool:
    tensor = value.type.tensor_type
    # Relay reads a size of 0 as unknown.
    return tensor.HasField("shape") and all(dim.dim_value > 0 for dim in tensor.shape.dim)


def before_compiling(job: Job, module: Any, stages: Stages) -> Any:
    asked = job["program"]["remedies"]
    if "vm" in asked:
        return module._replace(needs_vm=True)
    if "decompose" in asked:
        return tvm.relax.transform.DecomposeOpsForInference()(module)
    if job["frontend"] == "relay":
        if not relay.takes_vm(module, tvm.relay.transform.InferType()(module.module)):
            stages.offer("vm")
    elif _has_decomposable_call(module):
        stages.offer("decompose")
    return module


def _has_decomposable_call(module: Any) -> bool:
    nodes: list[Any] = []
    for _, function in module.functions.items():
        if isinstance(function, tvm.relax.Function):
            tvm.relax.analysis.post_order_visit(function, nodes.append)
    return any(isinstance(node, tvm.ir.Op) and node.name in _DECOMPOSED for node in nodes)
