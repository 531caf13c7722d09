"""Finds the oldest opset at which a model means what it does at the one that it is stamped with."""

import onnx

from tvm_matrix.files import digest
from tvm_matrix.model import BuildInfo, Case
from tvm_matrix.onnx_tools.graphs import attribute_of, copy_of, default_opset
from tvm_matrix.onnx_tools.isolated import Isolated, OracleDied
from tvm_matrix.onnx_tools.onnx_models import all_nodes

# Many operators changed their meaning in this one.
_FLOOR = 13
# The opsets in which an operator changed its meaning, where onnx's checker cannot see it.
_CHANGED = {
    "Attention": (24, 25),
    "DFT": (20,),
    "GridSample": (20,),
    "GroupNormalization": (21,),
    "HammingWindow": (29,),
    "MeanVarianceNormalization": (29,),
    "Mod": (28,),
    "RoiAlign": (16,),
}
# Those in which an attribute gained a value, or the value another meaning.
_VALUES = {
    ("ceil_mode", 1): 22,
    ("mode", b"wrap"): 19,
    ("coordinate_transformation_mode", b"half_pixel_symmetric"): 19,
    ("reduction", b"max"): 18,
    ("reduction", b"min"): 18,
}


def for_older_builds(helper: Isolated, case: Case, model: onnx.ModelProto) -> Case:
    if default_opset(model) <= _FLOOR or model.functions or case.info.invalid:
        return case
    try:
        return with_least_opset(case, helper.call(f"{__name__}:least_opset", model))
    except OracleDied:
        return case


def with_least_opset(case: Case, least: int | None) -> Case:
    if least is None or least >= case.program.opsets.get("", 0):
        return case
    changed = case.model_copy(update={"program": case.program.model_copy(update={"least_opset": least})})
    return changed.with_info(digest=digest(case.info.digest, least))


def opset_used(case: Case, build: BuildInfo) -> int | None:
    """The opset at which the build gets the model, if that is not the model's own."""
    release = (build.onnx or "").split(".")[:2]
    newest = next((row[2] for row in onnx.helper.VERSION_TABLE if row[0].split(".")[:2] == release), None)
    least = case.program.least_opset
    return newest if least and newest and least <= newest < case.program.opsets[""] else None


def least_opset(model: onnx.ModelProto) -> int:
    """Run it in a helper, because onnx's C++ can crash."""
    least = default_opset(model)
    nodes = [node for node in all_nodes(model.graph) if node.domain in ("", "ai.onnx")]
    if least > onnx.defs.onnx_opset_version() or not all(onnx.defs.has(n.op_type, least) for n in nodes):
        return least
    floor = max([_FLOOR, *(step for node in nodes for step in _changes(node) if step <= least)])
    copy = copy_of(model)
    while True:
        # Down to here every operator has the very same definition.
        least = max([floor, *(onnx.defs.get_schema(node.op_type, least).since_version for node in nodes)])
        if least == floor or not _is_valid_at(copy, nodes, least - 1):
            return least
        least -= 1


def _changes(node: onnx.NodeProto) -> list[int]:
    values = [step for (name, value), step in _VALUES.items() if attribute_of(node, name, None) == value]
    return [*_CHANGED.get(node.op_type, ()), *values]


def _is_valid_at(model: onnx.ModelProto, nodes: list[onnx.NodeProto], opset: int) -> bool:
    for entry in model.opset_import:
        if entry.domain in ("", "ai.onnx"):
            entry.version = opset
    for node in nodes:
        if not onnx.defs.has(node.op_type, opset):
            return False
        schema = onnx.defs.get_schema(node.op_type, opset)
        if len(node.input) > schema.max_input or any(a.name not in schema.attributes for a in node.attribute):
            return False
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return False
    return True
