"""This module reads an ONNX model that was printed, with onnx's own loaders."""

import re
import warnings

import onnx

from tvm_matrix.onnx_tools.onnx_models import text_of

# How each of onnx's text formats begins, after any comments.
_OPENINGS = {
    "onnxtxt": r"<\s*\w+\s*:",
    "json": r'\{\s*"(ir_?[vV]ersion|graph|producer_?[nN]ame|opset_?[iI]mport)"',
    "textproto": r"(ir_version|producer_name)\s*:|(graph|opset_import)\s*\{",
}
_COMMENTS = r"(\s*#.*+)*+\s*"


class Unreadable(Exception):
    """The text begins as a model does. The argument says why it is none."""


def parse(text: str) -> onnx.ModelProto | None:
    """Returns the model that the text prints, or None if the text does not begin as a model does."""
    if re.match(rf"{_COMMENTS}graph \S+ \(\s*%", text):
        raise Unreadable(
            "it is the output of printable_graph, which cannot be read back. Use onnx.printer.to_text"
        )
    form = next((form for form, start in _OPENINGS.items() if re.match(f"{_COMMENTS}({start})", text)), None)
    if form is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            model = onnx.load_model_from_string(text, format=form)
    except Exception as error:  # each loader has its own
        raise Unreadable(f"not a readable ONNX model in the {form} format. {text_of(error)[:400]}") from error
    if not model.graph.output or not model.opset_import:
        raise Unreadable("not a whole ONNX model: it has no graph output, or no opset")
    return model
