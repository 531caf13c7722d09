"""This module says what is unusual about a small model, for a reader who looks for what triggers a fault."""

import onnx

from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.onnx_models import declared_dims

_USUAL_DTYPES = {"float32", "int64", "bool"}


def peculiarities(specimen: Specimen) -> list[str]:
    """Each phrase completes "a model with". They are facts about the model, and none is shown to matter."""
    graph = specimen.model.graph
    arrays = [*specimen.inputs.values(), *map(onnx.numpy_helper.to_array, graph.initializer)]
    dims = [dim for value in graph.input for dim in declared_dims(value.type) or ()]
    found = {
        **dict.fromkeys(sorted({array.dtype.name for array in arrays} - _USUAL_DTYPES), True),
        "unnamed dimensions": "?" in dims,
        "symbolic dimensions": any(isinstance(dim, str) and dim != "?" for dim in dims),
        "an empty tensor": any(not array.size for array in arrays),
        "only constants": not specimen.inputs,
    }
    return [words for words, holds in found.items() if holds]
