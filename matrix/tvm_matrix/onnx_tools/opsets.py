"""This module finds the oldest opset at which a model means what it does at its own."""

from copy import deepcopy

import onnx

from tvm_matrix.files import digest
from tvm_matrix.model import BuildInfo, Case, OnnxProgram
from tvm_matrix.onnx_tools.graphs import default_opset
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.onnx_models import all_nodes
from tvm_matrix.onnx_tools.opset_changes import FLOOR, Types, means_the_same


def for_older_builds(helper: Isolated, case: Case, model: onnx.ModelProto) -> Case:
    if default_opset(model) <= FLOOR or model.functions or case.info.invalid:
        return case
    return with_least_opset(case, helper.attempt(f"{__name__}:least_opset", model))


def with_least_opset(case: Case, least: int | None) -> Case:
    assert isinstance(case.program, OnnxProgram)
    if least is None or least >= case.program.opsets.get("", 0):
        return case
    changed = case.model_copy(update={"program": case.program.model_copy(update={"least_opset": least})})
    return changed.with_info(digest=digest(case.info.digest, least))


def opset_used(case: Case, build: BuildInfo) -> tuple[int, int] | None:
    """Returns the model's own opset and that at which the build gets it, if they differ."""
    if not isinstance(case.program, OnnxProgram):
        return None
    release = (build.onnx or "").split(".")[:2]
    newest = next((row[2] for row in onnx.helper.VERSION_TABLE if row[0].split(".")[:2] == release), None)
    least, own = case.program.least_opset, case.program.opsets.get("", 0)
    return (own, newest) if least and newest and least <= newest < own else None


def least_opset(model: onnx.ModelProto) -> int:
    """Returns the oldest equivalent opset. Call it in a helper, because onnx's C++ can crash."""
    least = default_opset(model)
    nodes = [node for node in all_nodes(model.graph) if node.domain in ("", "ai.onnx")]
    if least > onnx.defs.onnx_opset_version() or not all(onnx.defs.has(n.op_type, least) for n in nodes):
        return least
    copy, types = deepcopy(model), _tensor_types(model)
    while True:
        # Down to here every operator has the very same definition.
        versions = [onnx.defs.get_schema(node.op_type, least).since_version for node in nodes]
        least = max([FLOOR, *versions])
        renewed = (node for node, version in zip(nodes, versions, strict=True) if version == least)
        same = least > FLOOR and all(means_the_same(node, least, types) for node in renewed)
        if not same or not _is_valid_at(copy, nodes, least - 1):
            return least
        least -= 1


def _tensor_types(model: onnx.ModelProto) -> Types:
    main = onnx.shape_inference.infer_shapes(model).graph
    graphs = [main, *(item.g for node in all_nodes(main) for item in node.attribute if item.HasField("g"))]
    values = (value for graph in graphs for value in (*graph.input, *graph.value_info, *graph.output))
    return {value.name: value.type.tensor_type for value in values}


def _is_valid_at(model: onnx.ModelProto, nodes: list[onnx.NodeProto], opset: int) -> bool:
    for entry in model.opset_import:
        if entry.domain in ("", "ai.onnx"):
            entry.version = opset
    for node in nodes:
        if not onnx.defs.has(node.op_type, opset):
            return False
        schema = onnx.defs.get_schema(node.op_type, opset)
        fits = (
            schema.min_input <= len(node.input) <= schema.max_input and len(node.output) <= schema.max_output
        )
        if not fits or any(item.name not in schema.attributes for item in node.attribute):
            return False
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return False
    return True


def convert_opset(model: onnx.ModelProto, opset: int) -> onnx.ModelProto | None:
    from onnx import version_converter

    try:
        converted = version_converter.convert_version(model, opset)
    except Exception:
        return None
    needed = onnx.helper.find_min_ir_version_for(converted.opset_import, ignore_unknown=True)
    converted.ir_version = max(converted.ir_version, needed)
    return converted
