"""This module generates seeded inputs: random arrays, and those that suit what a model does with them."""

import contextlib
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Tensor
from tvm_matrix.onnx_tools.allowed_values import Shape, Span, Use, allowed, steers
from tvm_matrix.onnx_tools.dimensions import resolve_dims
from tvm_matrix.onnx_tools.graphs import (
    Arrays,
    Specimen,
    attribute_of,
    data_dependent,
    default_opset,
    with_concrete_shapes,
)
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.onnx_models import (
    DEFAULT_DIM,
    all_nodes,
    declared_dims,
    declared_dtype,
    fed_inputs,
    fixed_shape,
    symbolic_dims,
)
from tvm_matrix.onnx_tools.oracle import Answer, AnsweredDraw, ask, ask_types
from tvm_matrix.onnx_tools.tensor_checks import check_input_size
from tvm_matrix.values import numpy_dtype, to_array

# Operators whose result holds values of their first input.
_MOVES_VALUES = {
    *("Cast", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"),
    *("Expand", "Tile", "Slice", "Split", "Gather", "Concat"),
}
_SHAPE_FROM_VALUES = {"NonZero", "Unique", "Compress", "NonMaxSuppression", "If", "Loop", "Scan"}
_UNSIGNED = {
    onnx.TensorProto.UINT8,
    onnx.TensorProto.UINT16,
    onnx.TensorProto.UINT32,
    onnx.TensorProto.UINT64,
}
# Tried in turn for symbolic dimensions. Convolutions and pools need the larger ones.
_SIZES = (DEFAULT_DIM, 1, 32, 224)
# Where no rule is known: any values, then positive ones, then those that suit most sizes and indices.
_FALLBACKS = (None, Span(0.5, 2), Span(0, 1))
# An input's name is its seed.
_SECOND = "second draw of "


def random_array(
    name: str,
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    low: float | None = None,
    high: float | None = None,
) -> NDArray[Any]:
    """Returns values with low <= value < high, seeded by the name."""
    check_input_size(shape, dtype)
    # RandomState, because its stream is the same in every numpy release.
    generator = np.random.RandomState(zlib.crc32(name.encode()))
    floating = "float" in dtype.name or dtype.kind == "c"
    low = (-1 if floating else 0) if low is None else low
    high = (1 if floating else 2 if dtype.kind == "b" else 5) if high is None else high
    if low >= high:
        raise ValueError(f"low ({low}) must be less than high ({high})")
    if floating:
        return np.asarray(generator.uniform(low, high, shape)).astype(dtype)
    integers = np.asarray(generator.randint(int(low), int(high), shape, dtype=np.int64))
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= low < high <= np.iinfo(dtype).max + 1:
        raise ValueError(f"low and high do not fit {dtype.name}")
    return integers.astype(str if dtype.kind == "O" else dtype)


def _drawn(name: str, dtype: np.dtype[Any], shape: Shape, *bounds: float) -> NDArray[Any]:
    try:
        return random_array(name, dtype, shape, *bounds)
    except (ValueError, TypeError, OverflowError) as error:
        raise BadInput(f"input '{name}': {error}") from error


def complete_inputs(
    helper: Isolated, model: onnx.ModelProto, given: Arrays, dims: Mapping[str, int]
) -> AnsweredDraw:
    """Returns the model with the first inputs that give finite and defined outputs, or the next best."""
    tried: list[AnsweredDraw] = []
    for specimen in _attempts(helper, model, given, dims):
        if any(_same_inputs(specimen, earlier) for earlier, _ in tried):
            continue
        answer = ask(helper, specimen)
        if not answer.at_run and _finite(answer) and answer.is_defined:
            return specimen, answer
        tried.append((specimen, answer))
        if sum(answer.status == "valid" and answer.is_defined for _, answer in tried) == 2:
            break
    specimen, answer = next((pair for pair in tried if pair[1].status == "valid"), tried[0])
    if answer.at_run and _choice_matters(model, given, dims):
        reason = f"No generated inputs were accepted; give some with --inputs or --dim. {answer.reason}"
        return specimen, Answer("unknown", reason=reason, at_run=True)
    return specimen, answer


def second_draw(helper: Isolated, first: Specimen, given: Arrays) -> AnsweredDraw | None:
    """Returns other values, axes and indices of the same shapes, if the oracle accepts any."""
    plain = {
        name: _drawn(_SECOND + name, array.dtype, array.shape)
        for name, array in first.inputs.items()
        if name not in given
    }
    for varied in (True, False) if plain else ():
        for made in _suited_draws(helper, first, plain, _SECOND, varied):
            specimen = Specimen(first.model, first.inputs | made)
            if _same_inputs(specimen, first):
                continue
            with contextlib.suppress(BadInput):  # other axes may give a larger output
                if (answer := ask(helper, specimen)).outputs and _finite(answer) and answer.is_safe:
                    return specimen, answer
    return None


def _attempts(
    helper: Isolated, model: onnx.ModelProto, given: Arrays, dims: Mapping[str, int]
) -> Iterator[Specimen]:
    wanted = [value for value in fed_inputs(model) if value.name not in given]
    if not wanted:
        yield Specimen(model, given)
        return
    for size in _SIZES if any(_has_free_size(value, dims) for value in wanted) else _SIZES[:1]:
        try:
            sizes = resolve_dims(symbolic_dims(model), _batches(model, size) | dict(dims), size)
            plain = {value.name: _plain(value, sizes, size) for value in wanted}
        except BadInput:
            if size == DEFAULT_DIM:
                raise
            return
        for made in _suited_draws(helper, Specimen(model, plain | given), plain):
            yield Specimen(model, made | given)


def _has_free_size(value: onnx.ValueInfoProto, dims: Mapping[str, int]) -> bool:
    return any(isinstance(dim, str) and dim not in dims for dim in declared_dims(value.type) or ())


def _batches(model: onnx.ModelProto, size: int) -> dict[str, int]:
    """The first axis of an image is its batch, which need not grow with the others."""
    shapes = (value.type.tensor_type.shape.dim for value in fed_inputs(model))
    names = (shape[0].dim_param for shape in shapes if len(shape) > 2)
    return {name: DEFAULT_DIM for name in names if name.isidentifier() and size > DEFAULT_DIM}


def _plain(value: onnx.ValueInfoProto, dims: Mapping[str, int], size: int) -> NDArray[Any]:
    dtype = declared_dtype(value)
    if (declared := declared_dims(value.type)) is None:
        raise BadInput(f"input '{value.name}' declares no shape, so give its value with --inputs")
    batch = min(size, DEFAULT_DIM) if len(declared) > 2 else size
    shape = tuple(
        dim if isinstance(dim, int) else dims.get(dim, size if axis else batch)
        for axis, dim in enumerate(declared)
    )
    return _drawn(value.name, numpy_dtype(dtype), shape)


def _suited_draws(
    helper: Isolated, specimen: Specimen, plain: Arrays, seed: str = "", varied: bool = False
) -> Iterator[Arrays]:
    """Yields the plain arrays once for each fallback, with values that suit what the model does with them."""
    uses = _uses_in(helper, specimen, varied)
    limits = {name: _limits(uses, name) for name in plain}
    for fallback in _FALLBACKS:
        yield {name: _suited(seed + name, array, limits[name], fallback) for name, array in plain.items()}


def _uses_in(helper: Isolated, specimen: Specimen, varied: bool) -> dict[str, list[Use]]:
    graph, types = specimen.model.graph, ask_types(helper, with_concrete_shapes(specimen))
    tables = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    inferred = {name: fixed_shape(value.type) for name, value in types.items()}
    shapes = tables | {name: shape for name, shape in inferred.items() if shape is not None}
    uses = defaultdict(list)
    for node in all_nodes(graph):
        # Indices into a stored table are token ids, which nobody counts from the end.
        negative = varied and default_opset(specimen.model) >= 11 and tables.keys().isdisjoint(node.input[:1])
        for position, name in enumerate(node.input):
            uses[name].append(Use(node, position, shapes, varied, negative))
    return uses


def _limits(uses: Mapping[str, list[Use]], name: str) -> list[Any]:
    """Returns what each consumer of a tensor allows, also behind operators that only move its values."""
    found, names = [], [name]
    for current in names:
        for use in uses.get(current, ()):
            node = use.node
            found.append(allowed(use))
            if node.op_type == "Cast" and attribute_of(node, "to", 0) in _UNSIGNED:
                found.append(Span(0, 5))
            if node.op_type in _MOVES_VALUES and (use.position == 0 or node.op_type == "Concat"):
                names += [output for output in node.output if output not in names]
    return [limit for limit in found if limit is not None]


def _suited(name: str, plain: NDArray[Any], limits: list[Any], fallback: Span | None) -> NDArray[Any]:
    spans = [limit for limit in limits if isinstance(limit, Span)]
    for values in (limit for limit in limits if not isinstance(limit, Span)):
        with contextlib.suppress(ValueError):
            array = np.asarray(values)
            fitted = array.reshape(plain.shape) if array.ndim else np.full(plain.shape, array)
            return fitted.astype(plain.dtype)
    if "mask" in name.lower() and plain.dtype.kind in "iub":
        return np.ones_like(plain)
    spans = spans or ([fallback] if fallback else [])
    if not spans or plain.dtype.kind in "bO":
        return plain
    low, high = max(span.low for span in spans), min(span.high for span in spans)
    if plain.dtype.kind in "iu":
        bounds = np.iinfo(plain.dtype)
        low, high = max(math.ceil(low), bounds.min), min(math.ceil(high), bounds.max + 1)
    if low >= high:
        return np.full_like(plain, low)
    return _drawn(name, plain.dtype, plain.shape, low, high)


def _same_inputs(one: Specimen, other: Specimen) -> bool:
    return all(np.array_equal(array, other.inputs[name]) for name, array in one.inputs.items())


def _finite(answer: Answer) -> bool:
    arrays = (to_array(output) for output in answer.outputs or () if isinstance(output, Tensor))
    return all(np.isfinite(array).all() for array in arrays if array.dtype.kind == "f")


def _choice_matters(model: onnx.ModelProto, given: Arrays, dims: Mapping[str, int]) -> bool:
    """Whether other generated inputs might have been accepted."""
    made = [value for value in fed_inputs(model) if value.name not in given]
    if any(_has_free_size(value, dims) or "float" not in declared_dtype(value) for value in made):
        return True
    varying = data_dependent(model)
    return bool(made) and any(
        node.op_type in _SHAPE_FROM_VALUES
        or (node.op_type == "Cast" and attribute_of(node, "to", 0) != onnx.TensorProto.FLOAT)
        or any(name in varying and steers(node, position) for position, name in enumerate(node.input))
        for node in model.graph.node
    )
