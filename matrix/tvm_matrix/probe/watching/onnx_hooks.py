"""Notes the ONNX models that a script makes or saves, and what it feeds to an oracle of its own."""

from __future__ import annotations

import functools
import glob
import importlib
import os
import sys
from typing import Any, Collection

import onnx

from .ledger import Ledger, onnx_model
from .patching import surround, unnoticed


def watch(ledger: Ledger, source: str) -> None:
    def saving(save: Any, *arguments: Any, **keywords: Any) -> Any:
        with unnoticed():
            ledger.saved(onnx_model(arguments[0] if arguments else keywords["proto"]))
        return save(*arguments, **keywords)

    def running(run: Any, *arguments: Any, **keywords: Any) -> Any:
        with unnoticed():
            feed = next(item for item in (*arguments, *keywords.values()) if isinstance(item, dict))
            ledger.fed_to_oracle(getattr(arguments[0], "_model_bytes", None), feed)
        return run(*arguments, **keywords)

    def making(make: Any, *arguments: Any, **keywords: Any) -> Any:
        model = make(*arguments, **keywords)
        # TVM and onnx make models of their own.
        if sys._getframe(2).f_code.co_filename.startswith(os.environ["HOME"]):
            ledger.made(model)
            if make.__name__ == "make_model" and "onnxruntime" in source:
                with unnoticed():
                    _stamp_for_onnxruntime(model, keywords)
        return model

    for place in ("onnx.helper:make_model", "onnx.helper:make_model_gen_version", "onnx.parser:parse_model"):
        surround(place, making)
    surround("onnx:save", saving)
    surround("onnx:save_model", saving)
    # Each is slow to import.
    if "onnxruntime" in source:
        surround("onnxruntime:InferenceSession.run", running)
    if "ReferenceEvaluator" in source:
        surround("onnx.reference:ReferenceEvaluator.run", running)


def _stamp_for_onnxruntime(model: Any, named: Collection[str]) -> None:
    """Lowers the versions that the script left to onnx, whose newest may be too new for its oracle."""
    ir_version, opset = _newest_for_onnxruntime()
    if "ir_version" not in named:
        model.ir_version = ir_version
    if "opset_imports" not in named:
        model.opset_import[0].version = opset


@functools.lru_cache(maxsize=1)
def _newest_for_onnxruntime() -> tuple[int, int]:
    def loads(ir_version: int, opset: int) -> bool:
        a, b = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "ab")
        graph = onnx.helper.make_graph([onnx.helper.make_node("Relu", ["a"], ["b"])], "g", [a], [b])
        model = onnx.ModelProto(ir_version=ir_version, graph=graph)
        model.opset_import.add(version=opset)
        with unnoticed():
            runtime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
            return True
        return False

    runtime = importlib.import_module("onnxruntime")
    ir_version = next(version for version in range(onnx.IR_VERSION, 2, -1) if loads(version, 7))
    opsets = range(onnx.defs.onnx_opset_version(), 6, -1)
    return ir_version, next(opset for opset in opsets if loads(ir_version, opset))


def note_new_files(ledger: Ledger, folder: str, brought: Collection[str]) -> None:
    """Notes the models that were written in another way, as by torch.onnx.export."""
    for path in sorted(glob.glob(os.path.join(glob.escape(folder), "**", "*.onnx"), recursive=True)):
        if os.path.relpath(path, folder) not in brought:
            with unnoticed():
                ledger.saved(onnx_model(onnx.load(path)))
