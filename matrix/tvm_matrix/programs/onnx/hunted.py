"""This module turns a grown graph into a subject for `hunt`. Call it in an `Isolated` helper."""

from pathlib import Path

from tvm_matrix.onnx_tools.generating.building import declare_outputs
from tvm_matrix.onnx_tools.generating.growing import grow
from tvm_matrix.onnx_tools.noise import measure_noise
from tvm_matrix.onnx_tools.oracle import answered, consult
from tvm_matrix.onnx_tools.validity import onnx_finds_a_fault
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.onnx.freezing import model_case
from tvm_matrix.programs.onnx.loading import loose_tolerances
from tvm_matrix.programs.subject import Subject

_ATTEMPTS = 5


def draw(seed: int, number: int, weights: dict[str, float]) -> tuple[Subject, tuple[str, ...]] | None:
    """Returns a valid model whose outputs are beyond doubt, with its ingredients."""
    for attempt in range(_ATTEMPTS):
        grown = grow(f"{seed} {number} {attempt}", weights)
        # onnxruntime runs some invalid models without a word.
        if grown is None or onnx_finds_a_fault(grown.specimen):
            continue
        model, inputs = grown.specimen
        answer = consult(grown.specimen, strict=True)
        if answer.outputs and answer.is_beyond_doubt:
            declare_outputs(model, answer.outputs)
            title = f"Case {number} of the hunt with seed {seed}"
            table = CaseFile.model_validate({"title": title, **loose_tolerances(model)})
            noise = measure_noise(model, [inputs], table.rtol) if answer.has_noise else []
            case = answered(model_case(f"hunt/{seed}/{number}", table, model, inputs), [answer], noise)
            subject = Subject(Path("model.onnx"), case, table, draws=((grown.specimen, answer),))
            return subject, grown.ingredients
    return None
