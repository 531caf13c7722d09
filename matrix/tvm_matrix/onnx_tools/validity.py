"""This module tells whether a model that onnxruntime refuses is invalid. Call it in an `Isolated` helper."""

import re
from copy import deepcopy

import onnx

from tvm_matrix.onnx_tools.graphs import Specimen, with_concrete_shapes
from tvm_matrix.onnx_tools.onnx_models import MAX_SETTING, with_constants
from tvm_matrix.onnx_tools.onnx_weights import is_external, take_in
from tvm_matrix.onnx_tools.runtimes import run_reference
from tvm_matrix.store import weights

# onnx's own evaluator is too slow to run more.
_MAX_REFERENCE_NODES = 30
# Refusals that no limit of onnxruntime's own can explain.
_INVALID_BEYOND_DOUBT = re.compile(
    r"Got invalid dimensions|Invalid rank for input|out of data bounds|[Oo]ut of range value in index"
    r"|invalid indice|[Dd]ivision by zero|modulo by zero|cannot be reshaped|Attempting to broadcast"
    r"|dimension mismatch|Non concat axis dimensions must match"
)
_SOURCE_PLACE = re.compile(
    r"\S+\.(?:cc|h|cpp):\d+ (?:[^()]{0,200}\(.{0,600}?\)(?: const)?(?: \[with .*?\])? )?"
)


def is_invalid(specimen: Specimen, refusal: str) -> bool:
    """onnxruntime words its own limits in many ways, so its refusal alone does not make a model invalid."""
    return bool(_INVALID_BEYOND_DOUBT.search(refusal)) or onnx_finds_a_fault(specimen)


def onnx_finds_a_fault(specimen: Specimen) -> bool:
    """Whether ONNX's checker or its reference evaluator shows that the model is invalid on these inputs."""
    settings = {name: array for name, array in specimen.inputs.items() if array.size <= MAX_SETTING}
    if checker_complaint(specimen.model) or checker_complaint(
        with_constants(with_concrete_shapes(specimen), settings)
    ):
        return True
    try:
        if specimen.size <= _MAX_REFERENCE_NODES:
            run_reference(*specimen)
    except (ValueError, IndexError):
        # These are numpy's, of shapes and indices. Others are the evaluator's own limits.
        return True
    except Exception:
        return False
    return False


def checker_complaint(model: onnx.ModelProto) -> str | None:
    model = _with_weights_as_inputs(model)
    model.ir_version = min(max(model.ir_version, 4), onnx.IR_VERSION)
    # The checker insists on these, and no runtime does.
    model.graph.name = model.graph.name or "main"
    del model.graph.output[:]
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return tidy(str(error))
    return None


def _with_weights_as_inputs(model: onnx.ModelProto) -> onnx.ModelProto:
    """The checker looks for external data in the working folder."""
    model = deepcopy(model)
    graph = model.graph
    outside = {tensor.name: tensor for tensor in graph.initializer if is_external(tensor)}
    outside |= {
        n.output[0]: a.t
        for n in graph.node
        if n.op_type == "Constant"
        for a in n.attribute
        if is_external(a.t)
    }
    declared = {value.name for value in graph.input}
    graph.input.extend(
        onnx.helper.make_tensor_value_info(name, tensor.data_type, tensor.dims)
        for name, tensor in outside.items()
        if name not in declared
    )
    tensors = [tensor for tensor in graph.initializer if tensor.name not in outside]
    nodes = [node for node in graph.node if outside.keys().isdisjoint(node.output)]
    del graph.initializer[:], graph.node[:]
    graph.initializer.extend(tensors)
    graph.node.extend(nodes)
    take_in(model, weights.folder())
    return model


def tidy(message: str) -> str:
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", " ".join(message.split()))
    text = _SOURCE_PLACE.sub("", text).replace("Non-zero status code returned while running ", "")
    return text.replace(" Name:'' Status Message:", "")[:400].rstrip(". ") + "."
