"""This module takes ONNX's node tests from pinned onnx packages."""

import base64
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import onnx
from onnx import numpy_helper
from uv import find_uv_bin

from tvm_matrix.environments.installing import run_installer
from tvm_matrix.errors import Broken
from tvm_matrix.temporary import temporary_folder

# Only this wheel's data files are read, so it need not suit the machine.
_OLD_PACKAGES = {
    "1.12": "onnx==1.12.0 --hash=sha256:9fd2f4e23078df197bb76a59b9cd8f5a43a6ad2edc035edb3ecfb9042093e05a",
}
_OLD_PLATFORM = ("--python-version=3.10", "--python-platform=x86_64-manylinux_2_17")

# onnx makes this input with numpy's float32 exp, whose last bits depend on the processor. These are AVX2's.
_PINNED_INPUTS = {
    "test_log": (
        "1sC6QMz7vj9lTypAd20WQXwez0DersA+BIAlQNoKXD/a5GY/9/zAP+TUkz//AIlA5f0IQMGPkD8MhMc/B7OyP0ORjkBGhFA/"
        "+w2vPyXx2T4Tb589/RP2PyrqF0AHwfM+GtUaQVQnbz5A/oU/bkxUP2UxlEAYFotAznOVPy3Uuj/JuNI+NUUNPvXGND93qZU/"
        "twVbQGj+VEBfyi0/lzY9P3Vtsz6+gnc+DeY5Pq0X4UDFxxk/7TAlP+5Hkj6oQwtAf+NLPhXxTj8JHNE+B3i8P2iaGT8vOp0+"
        "1uJ4P+VwxD/DzYg/pTWtP2fBBz/BHTI/"
    ),
}


class NodeTest(NamedTuple):
    name: str
    model: onnx.ModelProto
    inputs: list[Any]
    outputs: list[Any]
    # The defaults of onnx's own test runner.
    rtol: float = 1e-3
    atol: float = 1e-7


def node_tests(edition: str) -> Iterator[NodeTest]:
    return _shipped(_OLD_PACKAGES[edition]) if edition in _OLD_PACKAGES else _generated(edition)


def _generated(edition: str) -> Iterator[NodeTest]:
    from onnx.backend.test.case.node import collect_testcases

    if not onnx.__version__.startswith(f"{edition}."):
        raise Broken(f"The {edition} edition needs onnx {edition}, and {onnx.__version__} is installed.")
    # Two tests feed uninitialised arrays, which would make each machine's suite differ.
    with warnings.catch_warnings(action="ignore"), mock.patch("numpy.empty", np.zeros):
        tests = collect_testcases()
    for test in tests:
        assert test.model and test.data_sets
        inputs, outputs = test.data_sets[0]
        if pinned := _PINNED_INPUTS.get(test.name):
            inputs = [np.frombuffer(base64.b64decode(pinned), "<f4").reshape(np.shape(_plain(inputs[0])))]
        yield NodeTest(
            test.name, test.model, list(map(_plain, inputs)), list(map(_plain, outputs)), test.rtol, test.atol
        )


def _plain(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if value is None else np.asarray(value)


def _shipped(requirement: str) -> Iterator[NodeTest]:
    with temporary_folder() as folder:
        options = ["--quiet", "--no-deps", "--require-hashes", "--only-binary=:all:", *_OLD_PLATFORM]
        run_installer(
            [find_uv_bin(), "pip", "install", *options, f"--target={folder}", "--requirements=-"], requirement
        )
        for test in sorted(Path(folder, "onnx/backend/test/data/node").glob("test_*")):
            model = onnx.load_model_from_string((test / "model.onnx").read_bytes())
            data, graph = test / "test_data_set_0", model.graph
            inputs, outputs = _read(data, "input", graph.input), _read(data, "output", graph.output)
            yield NodeTest(test.name, model, inputs, outputs)


def _read(folder: Path, role: str, declared: Sequence[onnx.ValueInfoProto]) -> list[Any]:
    return [
        _parse((folder / f"{role}_{index}.pb").read_bytes(), value.type)
        for index, value in enumerate(declared)
    ]


def _parse(data: bytes, declared: onnx.TypeProto) -> Any:
    if declared.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(data))
    if declared.HasField("optional_type"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
    array = numpy_helper.to_array(onnx.TensorProto.FromString(data))
    if declared.tensor_type.elem_type == onnx.TensorProto.BFLOAT16 and array.dtype == np.uint16:
        # Written before numpy had this type.
        return array.view(onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16))
    return array
