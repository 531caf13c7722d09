"""Takes a PyTorch module into TVM, by TorchScript, torch.fx or an ExportedProgram."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import warnings
from types import ModuleType
from typing import Any, Iterator, NamedTuple

from ..frontends import relay
from ..stages import Absent, NoVerdict, Unavailable
from .torch_precision import eager_error

# This is checked on import, which comes before the case's module.py asks for torch.
if importlib.util.find_spec("torch") is None:
    raise Unavailable("This build has no PyTorch. Install a torch of this release's era in its Python.")

torch: Any = importlib.import_module("torch")
# A child hangs in a thread pool that its parent started.
torch.set_num_threads(1)
# The GPU is for TVM. Export would initialise it, and then no forked child could use it.
torch.cuda.is_available = lambda: False

# For each route: the module of torch that captures a graph, and TVM's importer with its module.
_ROUTES = {
    "script": ("torch.jit", "tvm.relay.frontend", "from_pytorch"),
    "fx": ("torch.fx", "tvm.relax.frontend.torch", "from_fx"),
    "export": ("torch.export", "tvm.relax.frontend.torch", "from_exported_program"),
}


class NotCaptured(NoVerdict):
    """PyTorch could not make a graph of the module by this route."""


class Prepared(NamedTuple):
    reference: list[Any]
    route: str
    graph: Any
    inputs: dict[str, Any]
    reference_error: list[dict[str, float]] | None = None

    def into_tvm(self) -> Any:
        importer = _importer(self.route)
        if self.route == "export":
            return importer(self.graph)
        types = [(array.shape, array.dtype.name) for array in self.inputs.values()]
        if self.route == "fx":
            return importer(self.graph, types)
        module, params = importer(self.graph, list(zip(self.inputs, types)))
        return relay.Imported(module, params, by_name=True)


def warm_up() -> None:
    """The first export takes seconds, nearly all of it in imports and tables."""
    inputs = {"x": torch.ones(11, 13).numpy()}
    for route in _ROUTES:
        # A route that is missing or fails shows that in its own cells.
        with contextlib.suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            prepare(torch.nn.Sequential(torch.nn.ReLU()), inputs, route).into_tvm()


def build_module(source: ModuleType) -> Any:
    torch.manual_seed(0)
    model = source.build()
    if not isinstance(model, torch.nn.Module):
        raise NoVerdict(f"module.py: build() must return a torch.nn.Module, not {type(model).__name__}.")
    return model


def _importer(route: str) -> Any:
    _, package, name = _ROUTES[route]
    importer = getattr(importlib.import_module(package), name, None)
    if importer is None:
        raise Absent(f"This release has no {package}.{name}.")
    return importer


def prepare(model: Any, inputs: dict[str, Any], route: str) -> Prepared:
    _importer(route)
    tracer = _ROUTES[route][0]
    if importlib.util.find_spec(tracer) is None:
        raise Unavailable(f"This build's PyTorch {torch.__version__} has no {tracer}. Install a newer one.")
    importlib.import_module(tracer)

    with torch.no_grad():
        with _not_tvm("Eager PyTorch could not run the module"):
            reference = run_eagerly(model.eval(), inputs)
        with _not_tvm(f"{tracer} could not capture the module", NotCaptured):
            if route == "script":
                graph = torch.jit.trace(model, _tensors(inputs))
            elif route == "fx":
                graph = torch.fx.symbolic_trace(model)
            else:
                graph = torch.export.export(model, _tensors(inputs))
    return Prepared(reference, route, graph, inputs, eager_error(model, inputs, reference))


def run_eagerly(model: Any, inputs: dict[str, Any]) -> list[Any]:
    with torch.no_grad():
        outputs = model(*_tensors(inputs))
    tensors = outputs if isinstance(outputs, (tuple, list)) else [outputs]
    if not all(tensor is None or hasattr(tensor, "detach") for tensor in tensors):
        raise TypeError("forward() must return a tensor, or a flat tuple of tensors")
    return [None if tensor is None else tensor.detach().numpy().copy() for tensor in tensors]


def _tensors(inputs: dict[str, Any]) -> tuple[Any, ...]:
    """Returns copies, because a module may write to its inputs."""
    return tuple(torch.from_numpy(array.copy()) for array in inputs.values())


@contextlib.contextmanager
def _not_tvm(what: str, kind: type[NoVerdict] = NoVerdict) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise kind(f"{what}. {type(error).__name__}: {error}") from error
