"""This module turns the user's model into a subject, and makes the cases of changed copies of it."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import onnx

from tvm_matrix.errors import BadInput
from tvm_matrix.model import DEFAULT_SECONDS, Case, OnnxProgram, Tensor
from tvm_matrix.onnx_tools.graphs import Specimen, with_concrete_shapes
from tvm_matrix.onnx_tools.inputs import complete_inputs, second_draw
from tvm_matrix.onnx_tools.isolated import Isolated, OracleDied
from tvm_matrix.onnx_tools.onnx_models import all_nodes, frozen_inputs, load_detached, load_model
from tvm_matrix.onnx_tools.onnx_weights import size_of
from tvm_matrix.onnx_tools.opsets import for_older_builds, with_least_opset
from tvm_matrix.onnx_tools.oracle import Answer, answered
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.cases import with_program
from tvm_matrix.programs.subject import Brought, Subject, case_name
from tvm_matrix.programs.supplied_inputs import read_dims, read_inputs
from tvm_matrix.values import to_array

# A model that computes in a short float cannot meet the default tolerances.
_LOOSE_TOLERANCES = {onnx.TensorProto.BFLOAT16: 5e-2, onnx.TensorProto.FLOAT16: 1e-2}


def load(item: Brought, oracle: Isolated) -> list[Subject]:
    if item.test and not (item.inputs or item.static):
        subject = _subject_of_test(item.test, item.path, item.rtol, item.atol)
    else:
        inputs = item.inputs or item.test_inputs
        subject = load_onnx(
            oracle, item.path, inputs, item.dims, item.rtol, item.atol, item.static, 2, item.among_several
        )
        assert subject.specimen
        subject = replace(subject, case=for_older_builds(oracle, subject.case, subject.specimen.model))
    return [subject.with_info(id=item.case_id, title=item.title)]


def load_onnx(
    helper: Isolated,
    path: Path,
    inputs: Path | None = None,
    dim_terms: Sequence[str] = (),
    rtol: float | None = None,
    atol: float | None = None,
    static: bool = False,
    draws: int = 1,
    skip_unknown_dims: bool = False,
) -> Subject:
    model = load_detached(path)
    dims = read_dims(model, dim_terms, skip_unknown_dims)
    given = read_inputs(model, inputs, dims) if inputs else {}
    try:
        specimen, answer = complete_inputs(helper, model, given, dims)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
    if static:
        specimen = Specimen(with_concrete_shapes(specimen), specimen.inputs)
    second = second_draw(helper, specimen, given) if draws > 1 and answer.outputs else None
    further = (second,) if second else ()
    notes = []
    made = [
        f"{name} {a.dtype.name}{list(a.shape)}" for name, a in specimen.inputs.items() if name not in given
    ]
    if made:
        twice = ", in two draws" if further else ""
        notes.append(f"Generated inputs{twice}: {', '.join(made[:8])}{', …' if len(made) > 8 else ''}.")
    if answer.status == "invalid":
        notes.append(f"The program is invalid, so TVM passes by refusing it. {answer.reason}")
    elif answer.status == "unknown":
        notes.append(f"There is no oracle, so no cell can be pass or wrong. {answer.reason}")
    loose = _loose_tolerance(model)
    if loose and None in (rtol, atol):
        notes.append(f"The model computes in 16-bit floats, so --rtol and --atol default to {loose:g}.")
    # A second for each node and MiB: a real model needs longer than a case, and must not look like a hang.
    seconds = specimen.size + (size_of(model) >> 20)
    limits = {
        "rtol": loose if rtol is None else rtol,
        "atol": loose if atol is None else atol,
        "timeout": seconds if seconds > DEFAULT_SECONDS else None,
        "allow_noise": True if loose and rtol is atol is None else None,
    }
    table = CaseFile.model_validate(
        {"title": path.name, "expect": "reject" if answer.status == "invalid" else "match"}
        | {name: value for name, value in limits.items() if value is not None}
    )
    case = case_of(helper, f"try/{case_name(path)}", table, specimen, answer, further)
    notes += filter(None, [case.info.note])
    return Subject(path, case, table, tuple(notes), specimen, answer, static=static, further=further)


def _subject_of_test(test: Case, model: Path, rtol: float | None, atol: float | None) -> Subject:
    """A conformance test as `run` has it, so that it gets the same verdict unless a tolerance is given."""
    limits = {
        "rtol": test.expectation.rtol if rtol is None else rtol,
        "atol": test.expectation.atol if atol is None else atol,
    }
    # It is no longer part of the suite, whose scores are by edition.
    case = test.expecting(**limits).with_info(suite="try", edition=None)
    table = CaseFile.model_validate({"title": test.info.title, **limits})
    notes = ("Judged by the outputs that ONNX stores with the test.", *filter(None, [test.info.note]))
    inputs = {
        entry.name: to_array(entry.value) for entry in test.program.inputs if isinstance(entry.value, Tensor)
    }
    if len(inputs) < len(test.program.inputs):
        unexamined = "Not all of its inputs are tensors, so it gets no search for a node and no reproducer."
        return Subject(model, case, table, (*notes, unexamined))
    answer = Answer("valid", test.expectation.outputs, given=True)
    return Subject(model, case, table, notes, Specimen(load_model(model), inputs), answer)


def case_of(
    helper: Isolated,
    case_id: str,
    table: CaseFile,
    specimen: Specimen,
    answer: Answer,
    further: Sequence[tuple[Specimen, Answer]] = (),
) -> Case:
    table = table.model_copy(update={"expect": "reject" if answer.status == "invalid" else "match"})
    case: Case = helper.call("tvm_matrix.programs.onnx.freezing:model_case", case_id, table, *specimen)
    draws = [specimen.inputs, *(other.inputs for other, _ in further)]
    answers = [answer, *(said for _, said in further)]
    noise = [None] * len(draws)
    if table.follows_noise and all(said.has_noise for said in answers):
        with contextlib.suppress(OracleDied):
            noise = helper.call(
                "tvm_matrix.onnx_tools.noise:measure_noise", specimen.model, draws, table.rtol
            )
    if further:
        case = with_program(
            case, further_inputs=tuple(frozen_inputs(specimen.model, draw) for draw in draws[1:])
        )
    return answered(case, answers, noise)


def case_like(
    helper: Isolated,
    subject: Subject,
    specimen: Specimen,
    answer: Answer,
    further: Sequence[tuple[Specimen, Answer]] = (),
) -> Case:
    """Makes the case of a part of the subject's model, or of other inputs, that is run as the subject is."""
    assert isinstance(subject.case.program, OnnxProgram)
    case = case_of(helper, subject.case.info.id, subject.table, specimen, answer, further)
    return with_least_opset(case, subject.case.program.least_opset)


def _loose_tolerance(model: onnx.ModelProto) -> float | None:
    graph = model.graph
    types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
    types.update(item.i for node in all_nodes(graph) for item in node.attribute if item.name == "to")
    return next((tolerance for code, tolerance in _LOOSE_TOLERANCES.items() if code in types), None)
