"""Imports an ONNX model with one of the importer's own options away from its default."""

from __future__ import annotations

import importlib
import inspect
from typing import Any

import tvm

from ..arrays import BFloat16
from ..frontends import relay
from ..protocol import Job
from .loaded import Loaded


def import_with(option: str, job: Job, model: Any, inputs: dict[str, Any]) -> Loaded:
    shapes = {name: list(value.shape) for name, value in inputs.items()}
    if job["frontend"] == "relay":
        given = option == "given-shapes" or "shapes" in job["program"]["remedies"]
        return Loaded(_into_relay(option, model, inputs, shapes if given else None))
    from_onnx = importlib.import_module("tvm.relax.frontend.onnx").from_onnx
    if option == "given-shapes":
        return Loaded(from_onnx(model, shape_dict=shapes))
    if option == "raw-names":
        return Loaded(from_onnx(model, sanitize_input_names=False))
    # TVM's tutorials detach the kept parameters, and pass them after the inputs.
    module, kept = tvm.relax.frontend.detach_params(from_onnx(model, keep_params_in_input=True))
    weights = {f"kept parameter {at}": _as_input(value) for at, value in enumerate(kept.get("main", ()))}
    return Loaded(module, weights=weights)


def _as_input(tensor: Any) -> Any:
    array = tensor.numpy()
    return array.view("uint16").view(BFloat16) if str(tensor.dtype) == "bfloat16" else array


def _into_relay(option: str, model: Any, inputs: dict[str, Any], shapes: dict[str, Any] | None) -> Any:
    from_onnx = tvm.relay.frontend.from_onnx
    # An importer that cannot freeze parameters always keeps them, and Relay never renames an input.
    if option == "keep-params" and "freeze_params" in inspect.signature(from_onnx).parameters:
        module, params = from_onnx(model, shapes, freeze_params=False)
        return relay.Imported(module, params, by_name=True)
    return relay.import_onnx(model, inputs, shapes)
