"""Asks the oracle, and tells a model that it refuses from one that is merely beyond it.

The public functions run in an `Isolated` helper, because onnxruntime and onnx's C++ can crash.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import onnx

from tvm_matrix.model import Value
from tvm_matrix.onnx_tools.graphs import (
    Specimen,
    attribute_of,
    copy_of,
    default_opset,
    with_concrete_shapes,
)
from tvm_matrix.onnx_tools.isolated import Isolated, OracleDied, OracleExhausted
from tvm_matrix.onnx_tools.onnx_models import all_nodes, with_constants
from tvm_matrix.onnx_tools.onnx_weights import is_external, take_in
from tvm_matrix.onnx_tools.tensor_checks import check_foreseen_outputs
from tvm_matrix.store import weights

_BEYOND_ONNXRUNTIME = re.compile(
    r"NOT_IMPLEMENTED|not a registered function/op|official(ly)? released|under development|[Nn]umpy_?.?type"
    r"|not (?:yet |currently |been )?(?:support|implement)|[Uu]nsupported|[Oo]nly support|supports only"
    r"|only .{1,80} (?:is |are )?supported|MLDataType|is not defined for|construct locale"
)
# Refusals that no limit of onnxruntime's own can explain.
_INVALID_BEYOND_DOUBT = re.compile(
    r"Got invalid dimensions|Invalid rank for input|out of data bounds|[Oo]ut of range value in index"
    r"|invalid indice|[Dd]ivision by zero|modulo by zero|cannot be reshaped|Attempting to broadcast"
    r"|dimension mismatch|Non concat axis dimensions must match"
)
_RANDOM = {
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
    "Bernoulli",
    "Multinomial",
}
# An input this small may be a shape or an axis, which the checker can test if it is a constant.
_MAX_SETTING = 64
_SOURCE_PLACE = re.compile(
    r"\S+\.(?:cc|h|cpp):\d+ (?:[^()]{0,200}\(.{0,600}?\)(?: const)?(?: \[with .*?\])? )?"
)


class Answer(NamedTuple):
    # "unknown": the model seems valid, but nothing can say what it should return.
    status: Literal["valid", "invalid", "unknown"]
    outputs: tuple[Value, ...] | None = None
    # Why onnxruntime did not give the outputs.
    reason: str = ""
    # Only running it was refused, so other inputs might do.
    at_run: bool = False


def ask(helper: Isolated, specimen: Specimen) -> Answer:
    try:
        answer: Answer = helper.call(f"{__name__}:consult", specimen)
    except OracleExhausted as error:
        return Answer("unknown", reason=f"onnxruntime ran out of time or memory ({error}).", at_run=True)
    except OracleDied as error:
        # Only a division of integers by zero is known to be the program's fault.
        status: Literal["invalid", "unknown"] = "invalid" if "SIGFPE" in str(error) else "unknown"
        return Answer(status, reason=f"{str(error).replace('the oracle', 'onnxruntime')}.", at_run=True)
    return answer


def ask_types(helper: Isolated, model: onnx.ModelProto) -> dict[str, onnx.ValueInfoProto]:
    """The type of each tensor, as far as it is declared or can be inferred."""
    try:
        values: Sequence[onnx.ValueInfoProto] = helper.call(f"{__name__}:infer_types", model)
    except OracleDied:
        values = ()
    return {value.name: value for value in (*model.graph.output, *values, *model.graph.input)}


def consult(specimen: Specimen) -> Answer:
    from tvm_matrix.onnx_tools.runtimes import (
        OracleLacksMemory,
        OracleRefused,
        run_onnxruntime,
        run_reference,
    )

    model = specimen.model
    check_foreseen_outputs(*specimen)
    outputs: tuple[Value, ...] | None
    try:
        outputs, reason = run_onnxruntime(model, specimen.inputs), ""
    except OracleLacksMemory as error:
        return Answer("unknown", reason=f"{error}.", at_run=True)
    except OracleRefused as error:
        said = str(error.__cause__)
        reason = _tidy(said)
        if default_opset(model) > onnx.defs.onnx_opset_version():
            return Answer("unknown", reason=f"Its opset is newer than onnx {onnx.__version__} knows.")
        # An old opset lacks kernels and even schemas in onnxruntime.
        if not _BEYOND_ONNXRUNTIME.search(said) and default_opset(model) not in range(1, 7):
            at_run = "while running" in said or "Got invalid dimensions" in said
            if _INVALID_BEYOND_DOUBT.search(said) or _onnx_refuses_too(specimen):
                return Answer("invalid", reason=f"onnxruntime refuses it: {reason}", at_run=at_run)
            reason = f"onnxruntime refuses it, and onnx itself finds no fault: {reason}"
            return Answer("unknown", reason=reason, at_run=at_run)
        if complaint := _checker_complaint(model):
            return Answer("invalid", reason=f"onnx's checker refuses it: {complaint}")
        reason = f"onnxruntime cannot run it: {reason}"
        # The reference evaluator is known to misread these before opset 13.
        misread = default_opset(model) < 13 and _uses(model, {"Softmax", "LogSoftmax", "Hardmax"})
        outputs = None if misread else run_reference(model, specimen.inputs)
    if drawn := _random_operators(specimen):
        return Answer("unknown", reason=f"The outputs of {', '.join(drawn)} are random.")
    return Answer("unknown" if outputs is None else "valid", outputs, reason)


def infer_types(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    try:
        graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    except Exception:
        graph = model.graph
    return [*graph.value_info, *graph.output]


def convert_opset(model: onnx.ModelProto, opset: int) -> onnx.ModelProto | None:
    from onnx import version_converter

    try:
        converted = version_converter.convert_version(model, opset)
    except Exception:
        return None
    needed = onnx.helper.find_min_ir_version_for(converted.opset_import, ignore_unknown=True)
    converted.ir_version = max(converted.ir_version, needed)
    return converted


def _onnx_refuses_too(specimen: Specimen) -> bool:
    """onnxruntime words its own limits in many ways, so its refusal alone does not make a model invalid."""
    from tvm_matrix.onnx_tools.runtimes import MAX_REFERENCE_NODES, evaluate

    settings = {name: array for name, array in specimen.inputs.items() if array.size <= _MAX_SETTING}
    if _checker_complaint(specimen.model) or _checker_complaint(
        with_constants(with_concrete_shapes(specimen), settings)
    ):
        return True
    try:
        if specimen.size <= MAX_REFERENCE_NODES:
            evaluate(*specimen)
    except (ValueError, IndexError):
        # These are numpy's, of shapes and indices. Others are the evaluator's own limits.
        return True
    except Exception:
        return False
    return False


def _checker_complaint(model: onnx.ModelProto) -> str | None:
    model = _with_weights_as_inputs(model)
    model.ir_version = min(max(model.ir_version, 4), onnx.IR_VERSION)
    # The checker insists on these, and no runtime does.
    model.graph.name = model.graph.name or "main"
    del model.graph.output[:]
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return _tidy(str(error))
    return None


def _with_weights_as_inputs(model: onnx.ModelProto) -> onnx.ModelProto:
    """The checker looks for external data in the working folder."""
    model = copy_of(model)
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


def _uses(model: onnx.ModelProto, operators: set[str]) -> bool:
    return any(node.op_type in operators for node in all_nodes(model.graph))


def _random_operators(specimen: Specimen) -> list[str]:
    graph = specimen.model.graph
    nodes = [*all_nodes(graph), *(node for function in specimen.model.functions for node in function.node)]
    flags = {
        node.output[0]: attribute_of(node, "value", None) for node in nodes if node.op_type == "Constant"
    }
    flags |= {tensor.name: tensor for tensor in graph.initializer}

    def may_train(name: str) -> bool:
        if flags.get(name) is not None:
            return bool(onnx.numpy_helper.to_array(flags[name]).any())
        return bool(specimen.inputs[name].any()) if name in specimen.inputs else bool(name)

    return sorted(
        {
            node.op_type
            for node in nodes
            if node.op_type in _RANDOM or (node.op_type == "Dropout" and any(map(may_train, node.input[2:])))
        }
    )


def _tidy(message: str) -> str:
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", " ".join(message.split()))
    text = _SOURCE_PLACE.sub("", text).replace("Non-zero status code returned while running ", "")
    return text.replace(" Name:'' Status Message:", "")[:400].rstrip(". ") + "."
