"""A remedy is a further step that a release's own docs and tests take. A failing cell retries with it."""

from typing import Literal, TypeAlias

Remedy: TypeAlias = Literal["shapes", "vm", "decompose"]

REMEDY_WORDS: dict[Remedy, str] = {
    "shapes": "concrete shapes given to from_onnx",
    "vm": "Relay's VM in place of the graph executor",
    "decompose": "relax.transform.DecomposeOpsForInference before compiling",
}
