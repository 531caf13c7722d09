"""This module turns the user's model into a subject, and makes the cases of changed copies of it."""

from collections.abc import Sequence

import onnx

from tvm_matrix.model import DEFAULT_SECONDS, HOST_TARGET, TARGETS, Case, OnnxProgram, Target, Tensor
from tvm_matrix.onnx_tools.graphs import Specimen, with_concrete_shapes
from tvm_matrix.onnx_tools.inputs import complete_inputs, second_draw
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.onnx_models import all_nodes, frozen_inputs, load_detached, load_model, naming
from tvm_matrix.onnx_tools.onnx_weights import size_of
from tvm_matrix.onnx_tools.opsets import for_older_builds, with_least_opset
from tvm_matrix.onnx_tools.oracle import Answer, AnsweredDraw, answered
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.cases import with_program
from tvm_matrix.programs.subject import Brought, Subject
from tvm_matrix.programs.supplied_inputs import read_dims, read_inputs
from tvm_matrix.values import to_array

_TARGET_KEY = "tvm-matrix.target"
# A model that computes in a short float cannot meet the default tolerances.
_LOOSE_TOLERANCES = {onnx.TensorProto.BFLOAT16: 5e-2, onnx.TensorProto.FLOAT16: 1e-2}


def load(item: Brought, oracle: Isolated) -> list[Subject]:
    if item.test and not (item.flags.inputs or item.flags.static):
        return [_subject_of_test(item.test, item).with_info(id=item.case_id, title=item.title)]
    flags, model = item.flags, load_detached(item.path)
    dims, inputs = read_dims(model, flags.dims, item.among_several), flags.inputs or item.test_inputs
    given = read_inputs(model, inputs, dims) if inputs else {}
    with naming(item.path):
        specimen, answer = complete_inputs(oracle, model, given, dims)
    if flags.static:
        specimen = Specimen(with_concrete_shapes(specimen), specimen.inputs)
    second = second_draw(oracle, specimen, given) if answer.outputs else None
    draws = ((specimen, answer), second) if second else ((specimen, answer),)
    notes = []
    made = [
        f"{name} {a.dtype.name}{list(a.shape)}" for name, a in specimen.inputs.items() if name not in given
    ]
    if made:
        twice = ", in two draws" if second else ""
        notes.append(f"Generated inputs{twice}: {', '.join(made[:8])}{', …' if len(made) > 8 else ''}.")
    if answer.status == "invalid":
        notes.append(f"The program is invalid, so TVM passes by refusing it. {answer.reason}")
    elif answer.status == "unknown":
        notes.append(f"There is no oracle, so no cell can be pass or wrong. {answer.reason}")
    limits = loose_tolerances(model)
    if limits and None in (flags.rtol, flags.atol):
        notes.append(
            f"The model computes in 16-bit floats, so --rtol and --atol default to {limits['rtol']:g}."
        )
    if flags.tolerances:
        limits.pop("allow_noise", None)
    # A second for each node and MiB: a real model needs longer than a case, and must not look like a hang.
    if (seconds := specimen.size + (size_of(model) >> 20)) > DEFAULT_SECONDS:
        limits["timeout"] = seconds
    expect = "reject" if answer.status == "invalid" else "match"
    table = CaseFile.model_validate({"title": item.title, "expect": expect, **limits, **flags.tolerances})
    case = for_older_builds(oracle, case_of(oracle, item.case_id, table, draws), specimen.model)
    notes += filter(None, [case.info.note])
    asked = {entry.value for entry in model.metadata_props if entry.key == _TARGET_KEY}
    target = next((name for name in TARGETS if name in asked), HOST_TARGET)
    return [Subject(item.path, case, table, tuple(notes), draws, static=flags.static, target=target)]


def ask_for_target(model: onnx.ModelProto, target: Target) -> onnx.ModelProto:
    """Notes in the model where it fails, so that `try` runs it there with no --target."""
    if target != HOST_TARGET:
        model.metadata_props.add(key=_TARGET_KEY, value=target)
    return model


def _subject_of_test(test: Case, item: Brought) -> Subject:
    """Keeps a conformance test as `run` has it, so that only a given tolerance can change its verdict."""
    limits = {"rtol": test.expectation.rtol, "atol": test.expectation.atol} | item.flags.tolerances
    # It is no longer part of the suite, whose scores are by edition.
    case = test.expecting(**limits).with_info(suite="try", edition=None)
    table = CaseFile.model_validate({"title": test.info.title, **limits})
    notes = ("Judged by the outputs that ONNX stores with the test.", *filter(None, [test.info.note]))
    inputs = {
        entry.name: to_array(entry.value) for entry in test.program.inputs if isinstance(entry.value, Tensor)
    }
    if len(inputs) < len(test.program.inputs):
        unexamined = "Not all of its inputs are tensors, so it gets no search for a node and no reproducer."
        return Subject(item.path, case, table, (*notes, unexamined))
    answer = Answer("valid", test.expectation.outputs, given=True)
    return Subject(item.path, case, table, notes, ((Specimen(load_model(item.path), inputs), answer),))


def case_of(helper: Isolated, case_id: str, table: CaseFile, draws: Sequence[AnsweredDraw]) -> Case:
    """Makes the case of a model whose draws the oracle has answered already."""
    (model, first), answers = draws[0][0], [answer for _, answer in draws]
    table = table.model_copy(update={"expect": "reject" if answers[0].status == "invalid" else "match"})
    case: Case = helper.call("tvm_matrix.programs.onnx.freezing:model_case", case_id, table, model, first)
    inputs, noise = [specimen.inputs for specimen, _ in draws], None
    if table.follows_noise and all(answer.has_noise for answer in answers):
        noise = helper.attempt("tvm_matrix.onnx_tools.noise:measure_noise", model, inputs, table.rtol)
    if further := tuple(frozen_inputs(model, draw) for draw in inputs[1:]):
        case = with_program(case, further_inputs=further)
    return answered(case, answers, noise or ())


def case_like(helper: Isolated, subject: Subject, *draws: AnsweredDraw) -> Case:
    """Makes the case of a part of the subject's model, or of other inputs, that is run as the subject is."""
    assert isinstance(subject.case.program, OnnxProgram)
    case = case_of(helper, subject.case.info.id, subject.table, draws)
    return with_least_opset(case, subject.case.program.least_opset)


def loose_tolerances(model: onnx.ModelProto) -> dict[str, float]:
    """Returns the fields of case.toml for a model that computes in a short float, or else nothing."""
    graph = model.graph
    types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
    attributes = (item for node in all_nodes(graph) for item in node.attribute)
    types.update(item.i for item in attributes if item.name in ("to", "stash_type"))
    loose = next((tolerance for code, tolerance in _LOOSE_TOLERANCES.items() if code in types), None)
    return {"rtol": loose, "atol": loose, "allow_noise": True} if loose else {}
