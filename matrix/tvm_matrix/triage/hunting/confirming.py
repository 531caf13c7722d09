"""This module makes a failing graph small, and runs what is left on every build of the hunt."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

import onnx

from tvm_matrix.model import Frontend
from tvm_matrix.onnx_tools.cutting import Cutter
from tvm_matrix.onnx_tools.graphs import Specimen, with_concrete_shapes, working_nodes
from tvm_matrix.onnx_tools.opsets import for_older_builds
from tvm_matrix.onnx_tools.oracle import ask
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.onnx.loading import case_of, loose_tolerances
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.hunting.known_causes import cause_keys, is_worth_finding
from tvm_matrix.triage.reducing import ever_smaller
from tvm_matrix.triage.search.bench import Trial
from tvm_matrix.triage.search.failure import Failure, fails_alike
from tvm_matrix.triage.search.locate import locate_fault


class Confirmed(NamedTuple):
    # This is the reduced model's failure, on the build where it was found.
    failure: Failure
    # The operator of the node at fault.
    operator: str
    causes: tuple[str, ...]
    # The reduced model on every build, with each frontend of the hunt.
    trials: list[Trial]


def first_keys(failure: Failure) -> tuple[str, ...]:
    """Returns the keys of a failure before it is reduced, which takes far fewer runs than reducing it."""
    cell = failure.trial.cell
    return cause_keys(
        cell, failure.trial.observation, None if cell.has_a_message else _operator_at_fault(failure)
    )


def confirm(
    failure: Failure, known: Set[str], builds: Sequence[str], frontends: Sequence[Frontend]
) -> Confirmed | None:
    """Returns None if the reduced model shows a known cause, or if no form of it fails again."""
    bench, cell = failure.bench, failure.trial.cell
    # Each attempt at a model that hangs would cost the whole time limit.
    smaller = [] if cell.outcome == "timeout" else list(ever_smaller(failure))
    for subject in reversed([failure.subject, *smaller]):
        assert subject.specimen
        for specimen in (*_plainer(subject.specimen), subject.specimen):
            if reduced := _failing_again(failure, specimen):
                operator = _operator_at_fault(reduced)
                causes = tuple(
                    dict.fromkeys(
                        first_keys(failure)
                        + cause_keys(reduced.trial.cell, reduced.trial.observation, operator)
                    )
                )
                if not known.isdisjoint(causes):
                    return None
                tasks = [
                    Task(reduced.subject.case, build, one, cell.target)
                    for build in builds
                    for one in frontends
                ]
                return Confirmed(reduced, operator, causes, bench.run(tasks))
    return None


def _plainer(specimen: Specimen) -> Iterator[Specimen]:
    """Yields the model without its operators, and then without open dimensions, in case neither matters."""
    model, inputs = specimen
    if inputs:
        nodes = [onnx.helper.make_node("Identity", [name], [f"same_{name}"]) for name in inputs]
        outputs = [onnx.ValueInfoProto(name=f"same_{one.name}", type=one.type) for one in model.graph.input]
        graph = onnx.helper.make_graph(nodes, model.graph.name, model.graph.input, outputs)
        yield Specimen(
            onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import, graph=graph), inputs
        )
    concrete = with_concrete_shapes(specimen)
    for dim in (dim for value in concrete.graph.output for dim in value.type.tensor_type.shape.dim):
        dim.ClearField("dim_param")
    yield Specimen(concrete, inputs)


def _failing_again(failure: Failure, specimen: Specimen) -> Failure | None:
    """Judges the model as `try` will. A cut may have left values that the oracles no longer vouch for."""
    bench, start = failure.bench, failure.subject
    answer = ask(bench.oracle, specimen, strict=True)
    if not answer.is_beyond_doubt or bench.oracle.attempt(
        "tvm_matrix.onnx_tools.validity:onnx_finds_a_fault", specimen
    ):
        return None
    table = CaseFile.model_validate({"title": start.table.title, **loose_tolerances(specimen.model)})
    case = case_of(bench.oracle, start.case.info.id, table, [(specimen, answer)])
    case = for_older_builds(bench.oracle, case, specimen.model)
    (trial,) = bench.run([failure.trial.task(case)])
    if not (is_worth_finding(trial.cell) and fails_alike(trial, failure.trial)):
        return None
    return Failure(bench, replace(start, case=case, table=table, draws=((specimen, answer),)), trial)


def _operator_at_fault(failure: Failure) -> str:
    specimen = failure.subject.specimen
    assert specimen
    graph = specimen.model.graph
    nodes = working_nodes(graph)
    searches = len(nodes) > 1 and failure.trial.cell.outcome != "timeout"
    fault = (
        locate_fault(failure, Cutter(failure.bench.oracle, specimen), look_earlier=False)
        if searches
        else None
    )
    return str(graph.node[fault.node if fault else nodes[-1]].op_type)
