"""What a release's own docs and tests do beyond importing and compiling. A failing cell is retried so."""

from typing import Literal, TypeAlias

Remedy: TypeAlias = Literal["shapes", "vm", "decompose"]

REMEDY_WORDS: dict[Remedy, str] = {
    "shapes": "concrete shapes given to from_onnx",
    "vm": "Relay's VM in place of the graph executor",
    "decompose": "relax.transform.DecomposeOpsForInference before compiling",
}
