"""The ledger lists the models that a script hands to TVM, what it feeds them, and what TVM returns."""

from __future__ import annotations

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any, Mapping, Sequence

import numpy as np

from .. import arrays
from ..protocol import Handed

MAX_HANDED = 12
# The models travel in the probe's answer, so their size is limited.
MAX_BYTES = 256 * 2**20


@dataclass
class Run:
    feed: dict[str, Any]
    output_count: int | None
    # TVM's outputs are noted only where they are surely those of this run's model.
    outputs: list[Any] | None = None


class Model:
    """A model here is an ONNX model or a PyTorch module."""

    def __init__(self, identity: object, inputs: dict[str, tuple[str, list[int | None] | None]]) -> None:
        self.identity, self.inputs = identity, inputs
        self.fields: Handed = {}
        self.output_count: int | None = None
        self.module: Any = None
        self.raised = False
        self.default_feed: dict[str, Any] = {}
        self.runs: list[Run] = []

    def feed(self, positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any] | None:
        """Returns these values by the names of the model's inputs, if they fit them."""
        values = {**dict(zip(self.inputs, positional)), **named}
        feed = {name: _as_array(values.get(name)) for name in self.inputs}
        return feed if all(_fits(feed[name], *self.inputs[name]) for name in feed) else None


def onnx_model(proto: Any) -> Model:
    import onnx

    to_dtype = getattr(onnx.helper, "tensor_dtype_to_np_dtype", None)
    to_dtype = to_dtype or vars(onnx)["mapping"].TENSOR_TYPE_TO_NP_TYPE.get
    constants = {tensor.name for tensor in proto.graph.initializer}
    inputs = {}
    for value in proto.graph.input:
        tensor = value.type.tensor_type
        if value.name not in constants:
            shape = [dim.dim_value if dim.dim_value > 0 else None for dim in tensor.shape.dim]
            dtype = to_dtype(tensor.elem_type).name if tensor.elem_type else ""
            inputs[value.name] = dtype, shape if tensor.HasField("shape") else None
    model = Model(proto.SerializeToString(), inputs)
    model.output_count = len(proto.graph.output)
    return model


class Ledger:
    def __init__(self) -> None:
        self._imported: list[Model] = []
        self._saved: list[Model] = []
        # They are read last, because a script goes on changing them.
        self._made: list[Any] = []
        self._oracle_feeds: list[tuple[object, Mapping[str, Any]]] = []
        # These were imported since the last run or failure, so the next run is of one of them.
        self._awaited: list[Model] = []
        self._at_hand: Model | None = None

    def imported(self, model: Model) -> None:
        model = self._at_hand = _kept_in(self._imported, model)
        _kept_in(self._awaited, model)

    def saved(self, model: Model) -> None:
        _kept_in(self._saved, model)

    def made(self, proto: Any) -> None:
        self._made = [*self._made, proto][: MAX_HANDED * 8]

    def failed(self, stage: str) -> None:
        if self._at_hand:
            self._at_hand.raised = True
        if stage != "run":
            del self._awaited[-1:]

    def fed_to_oracle(self, identity: object, feed: Mapping[str, Any]) -> None:
        self._oracle_feeds.append((identity, {name: _as_array(value) for name, value in feed.items()}))
        del self._oracle_feeds[MAX_HANDED * 8 :]

    def feeding(self, positional: Sequence[Any], named: Mapping[str, Any]) -> Run | None:
        """Notes a run's inputs before TVM can write to them. Returns the run if its model is certain."""
        feeds = [(model, model.feed(positional, named)) for model in self._awaited or self._imported]
        fitting = [(model, feed) for model, feed in feeds if feed is not None]
        if not fitting or len(fitting[-1][0].runs) > MAX_HANDED:
            return None
        model, feed = fitting[-1]
        self._at_hand = model
        if len(fitting) == 1 and model in self._awaited:
            self._awaited.remove(model)
        model.runs.append(Run(feed, model.output_count))
        return model.runs[-1] if len(fitting) == 1 else None

    def handed(self) -> tuple[list[Handed], int]:
        """Returns each model with each of its feeds, and how many of those the limits left out."""
        if not (self._imported or self._saved):
            for proto in self._made:
                self.saved(onnx_model(proto))
        rows = [self._entries(model) for model in self._imported or self._saved]
        kept: list[Handed] = []
        room = MAX_BYTES * 4 // 3
        # Every model has its turn before any has a second.
        entries = [row[turn] for turn in range(max(map(len, rows), default=0)) for row in rows if row[turn:]]
        for entry in entries:
            size = len(json.dumps(entry))
            if len(kept) < MAX_HANDED and size <= room:
                kept.append(entry)
                room -= size
        return kept, len(entries) - len(kept)

    def _entries(self, model: Model) -> list[Handed]:
        feeds = [(identity, model.feed((), feed)) for identity, feed in self._oracle_feeds]
        own = [feed for identity, feed in feeds if feed is not None and identity == model.identity]
        others = [feed for _, feed in feeds if feed is not None]
        fields = model.fields.copy()
        if isinstance(model.identity, bytes):
            fields["model"] = base64.b64encode(model.identity).decode()
        runs = model.runs or [Run(feed, None) for feed in own or others[-1:] or [model.default_feed]]
        entries: list[Handed] = []
        for run in runs:
            feed, outputs = run.feed, run.outputs
            entry = fields.copy()
            entry["inputs"] = [{"name": name, "value": arrays.encode(value)} for name, value in feed.items()]
            entry["key"] = hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()[:16]
            entry["raised"] = model.raised and outputs is None
            if outputs is not None:
                entry["outputs"] = outputs
                if model.module is not None:
                    entry.update(model.module.reference(feed))
                entries = [e for e in entries if e["key"] != entry["key"] or "outputs" in e]
            earlier = [e.get("outputs") for e in entries if e["key"] == entry["key"]]
            if not earlier or (outputs is not None and outputs not in earlier):
                entries.append(entry)
        return entries


def _kept_in(models: list[Model], model: Model) -> Model:
    """Returns the equal model that is in the list. If there is none, this one is added."""
    for known in models:
        if known.identity == model.identity:
            return known
    models.append(model)
    return model


def _as_array(value: Any) -> Any:
    kind = type(value)
    if hasattr(kind, "detach"):
        return value.detach().cpu().numpy().copy()
    if hasattr(kind, "numpy") or hasattr(kind, "asnumpy"):
        return arrays.read_output(value)[0]
    return np.array(value) if isinstance(value, (np.ndarray, np.generic)) else None


def _fits(array: Any, dtype: str, shape: list[int | None] | None) -> bool:
    if array is None or array.dtype.name != dtype:
        return False
    return shape is None or (
        len(shape) == array.ndim and all(size in (None, got) for size, got in zip(shape, array.shape))
    )
