"""Notes the PyTorch modules that a script captures, so that the importer's argument leads back to one."""

from __future__ import annotations

import importlib
from typing import Any, Callable, Sequence

import numpy as np

from .. import arrays
from ..importers.torch_precision import eager_error
from ..protocol import Handed
from .ledger import Model
from .patching import surround, unnoticed

_TRACERS = ("torch.export:export", "torch.jit:trace", "torch.jit:script", "torch.fx:symbolic_trace")
IMPORTER_ROUTES = {"from_exported_program": "export", "from_fx": "fx", "from_pytorch": "script"}


class Captured:
    def __init__(self, module: Any, number: int, examples: Sequence[Any]) -> None:
        self.module, self.number, self.examples = module, number, examples

    def reference(self, feed: dict[str, Any]) -> Handed:
        """Returns what eager PyTorch gives, if it gives the same twice."""
        from ..importers import torch_routes

        with unnoticed():
            runs = [torch_routes.run_eagerly(self.module, feed) for _ in range(2)]
            first, second = (arrays.encode_outputs(run, None) for run in runs)
            if first == second:
                return {"reference": first, "reference_error": eager_error(self.module, feed, runs[0])}
        return {}


class Captures:
    def __init__(self, on_capture: Callable[[Captured], None] = lambda _: None) -> None:
        self._latest: Captured | None = None
        self._count = self._depth = 0
        self._on_capture = on_capture
        self._torch = importlib.import_module("torch")
        for place in _TRACERS:
            surround(place, self._capturing)

    def stop(self) -> None:
        self._depth += 1

    def _capturing(self, capture: Any, *arguments: Any, **keywords: Any) -> Any:
        given = [*arguments, *keywords.values()]
        if not self._depth and given and isinstance(given[0], self._torch.nn.Module):
            examples = given[1] if given[1:] else ()
            self._latest = Captured(given[0], self._count, self._copies(examples))
            self._count += 1
            self._on_capture(self._latest)
        self._depth += 1
        try:
            return capture(*arguments, **keywords)
        finally:
            self._depth -= 1

    def _copies(self, examples: Any) -> list[Any]:
        with unnoticed():
            tensors = examples if isinstance(examples, (tuple, list)) else [examples]
            return [tensor.detach().cpu().numpy().copy() for tensor in tensors]
        return []

    def model(self, importer: str, arguments: Sequence[Any]) -> Model | None:
        """Returns the module that was captured last, which is the one that an importer is now given."""
        captured = self._latest
        if captured is None:
            return None
        examples = captured.examples or [_example(entry) for entry in arguments[1]]
        feed = {f"input{index}": array for index, array in enumerate(examples)}
        model = Model(captured.number, {name: (a.dtype.name, list(a.shape)) for name, a in feed.items()})
        model.fields = {"route": IMPORTER_ROUTES[importer], "capture": captured.number}
        model.module, model.default_feed = captured, feed
        return model


def _example(entry: Any) -> Any:
    """Makes an input for an importer's (shape, dtype), (name, shape) or (name, (shape, dtype))."""
    entry = entry[1] if isinstance(entry[0], str) else entry
    shape, dtype = entry if isinstance(entry[0], (tuple, list)) else (entry, "float32")
    name = str(dtype).replace("torch.", "")
    values = np.random.RandomState(0).uniform(-1, 1, tuple(shape))
    return np.asarray(values if "float" in name else values + 1).astype(name)
