"""The suite `conformance` has every ONNX node test, as written and with its shape inputs made constant."""

import contextlib
from functools import cache
from typing import Any

import numpy as np
import onnx

from tvm_matrix.errors import BadInput
from tvm_matrix.judge.numeric import first_mismatch
from tvm_matrix.model import Case, Value
from tvm_matrix.onnx_tools import onnx_models
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.oracle import RANDOM_OPERATORS
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.onnx.freezing import onnx_case
from tvm_matrix.suites.generated_suite import unmade
from tvm_matrix.suites.onnx_editions import NodeTest, node_tests
from tvm_matrix.values import to_value

# Inputs, by their names in ONNX's schemas, that decide the shape of the output or the axes worked on.
_SHAPE_INPUTS = frozenset({
    "axes", "axis", "block_shape", "depth", "dft_length", "ends", "frame_length", "frame_step", "image_shape",
    "K", "num_mel_bins", "output_shape", "pads", "repeats", "roi", "scales", "shape", "size", "sizes",
    "split", "starts", "steps", "max_output_boxes_per_class", "iou_threshold", "score_threshold",
})  # fmt: skip
_ALL_INPUTS_ARE_SHAPES = frozenset({"ConstantOfShape", "Range"})
# onnx's own test runner allows two units in the last place.
_BFLOAT16_RTOL = 2**-6
_CONSTANT = "+const"
# onnxruntime crashes on some tests. Its process ends with this one.
_ONNXRUNTIME = Isolated()


def listed(edition: str) -> list[Case]:
    return [
        unmade(f"conformance/{edition}/{name}{suffix}", edition=edition)
        for name, test in _tests(edition).items()
        for suffix in (("", _CONSTANT) if _shape_inputs(test.model, _feed(test)) else ("",))
    ]


def make(case_id: str) -> Case:
    _, edition, name = case_id.split("/")
    test = _tests(edition)[name.removesuffix(_CONSTANT)]
    model, inputs, expected = test.model, _feed(test), tuple(map(to_value, test.outputs))
    _declare_what_is_fed(model, inputs)
    coarse = any(getattr(output, "dtype", "") == "bfloat16" for output in test.outputs)
    title, rtol = test.name.removeprefix("test_"), max(test.rtol, _BFLOAT16_RTOL) if coarse else test.rtol
    if name.endswith(_CONSTANT):
        constants = _shape_inputs(model, inputs)
        model = onnx_models.with_constants(model, {name: inputs[name] for name in constants})
        title += f", with {', '.join(constants)} constant"
    case = onnx_case(case_id, CaseFile(title=title, rtol=rtol, atol=test.atol), model, inputs, expected)
    return case.with_info(edition=edition, note=_second_opinion(test, expected, rtol))


@cache
def _tests(edition: str) -> dict[str, NodeTest]:
    tests = sorted(node_tests(edition), key=lambda test: test.name)
    return {test.name: test for test in tests if not _is_random(test)}


def _is_random(test: NodeTest) -> bool:
    """Whether the expected output depends on one generator's stream, which ONNX does not specify."""
    fed, nodes = _feed(test), list(onnx_models.all_nodes(test.model.graph))
    dropouts = (node for node in nodes if node.op_type == "Dropout" and len(node.input) == 3)
    trains = any(all(fed.get(name) for name in node.input[1:]) for node in dropouts)
    return trains or any(node.op_type in RANDOM_OPERATORS for node in nodes)


def _feed(test: NodeTest) -> dict[str, Any]:
    return dict(zip((value.name for value in test.model.graph.input), test.inputs, strict=True))


def _declare_what_is_fed(model: onnx.ModelProto, inputs: dict[str, Any]) -> None:
    """Four tests of 1.12 feed another shape than they declare, and TVM would be right to refuse that."""
    for value in model.graph.input:
        if onnx_models.fixed_shape(value.type) is not None:
            onnx_models.declare_shapes(model, {value.name: inputs[value.name]})


def _second_opinion(test: NodeTest, expected: tuple[Value, ...], rtol: float) -> str | None:
    # onnxruntime lacks many kernels and types, and that is no disagreement.
    with contextlib.suppress(BadInput):
        outputs = _ONNXRUNTIME.call("tvm_matrix.onnx_tools.runtimes:run_onnxruntime", test.model, _feed(test))
        mismatch = first_mismatch(expected, tuple(map(to_value, outputs)), rtol, test.atol)
        # Its Python interface returns the bits of types that numpy lacks.
        if mismatch and not (mismatch.aspect == "dtype" and _is_exotic(test.outputs[mismatch.output])):
            return f"onnxruntime also disagrees with ONNX's expected output, in the {mismatch.summary}"
    return None


def _is_exotic(output: Any) -> bool:
    return isinstance(output, np.ndarray) and output.dtype.type.__module__ != "numpy"


def _shape_inputs(model: onnx.ModelProto, inputs: dict[str, Any]) -> list[str]:
    opsets = {entry.domain: entry.version for entry in model.opset_import}
    found = set()
    for node in model.graph.node:
        with contextlib.suppress(onnx.defs.SchemaError):
            schema = onnx.defs.get_schema(node.op_type, opsets.get(node.domain, 1), node.domain)
            for name, formal in zip(node.input, schema.inputs, strict=False):
                if formal.name in _SHAPE_INPUTS or node.op_type in _ALL_INPUTS_ARE_SHAPES:
                    found.add(name)
    return [name for name, value in inputs.items() if name in found and isinstance(value, np.ndarray)]
