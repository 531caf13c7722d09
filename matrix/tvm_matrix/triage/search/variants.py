"""A variant is a rewrite of a model that should compute the same, and may avoid a failure."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import onnx

from tvm_matrix.files import cache_folder
from tvm_matrix.judge.outputs import tolerances
from tvm_matrix.judge.readings import draw_mismatches
from tvm_matrix.model import Case, Cell, Lane, Outcome
from tvm_matrix.onnx_tools.allowed_values import settings_of
from tvm_matrix.onnx_tools.graphs import Specimen, data_dependent, default_opset, reads, with_concrete_shapes
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.onnx_models import (
    MAX_SETTING,
    all_nodes,
    fed_inputs,
    load_detached,
    with_constants,
)
from tvm_matrix.onnx_tools.opsets import for_older_builds
from tvm_matrix.onnx_tools.oracle import ask
from tvm_matrix.programs.onnx.loading import case_of
from tvm_matrix.programs.subject import Subject
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.triage.search.bench import Bench, Trial, is_failure
from tvm_matrix.triage.search.failure import on_its_draw

# Where many operators changed: axes became inputs in 13 and 18.
_OPSETS = {11, 13, 18}
_FOLDED = "its constants folded by onnxruntime's basic optimisations"


class Variant(NamedTuple):
    name: str
    description: str
    specimen: Specimen
    case: Case


class Workaround(NamedTuple):
    lane: Lane
    builds: tuple[str, ...]
    variant: Variant
    # Or "compiled", or "not-run" where it ran and no oracle could judge it.
    outcome: Outcome = "pass"


class Attempts(NamedTuple):
    workarounds: list[Workaround]
    # The variants that ran on every failing cell, by their descriptions.
    tried: list[str]
    out_of_time: bool = False


def try_variants(bench: Bench, subject: Subject, trials: Sequence[Trial]) -> Attempts:
    failing = [trial for trial in trials if is_failure(trial.cell)]
    attempts = Attempts([], [])
    # A setting is frozen at the value that failed.
    telling = on_its_draw(subject, failing[-1])[0]
    others = [own for own, _ in subject.draws if own is not telling.specimen]
    try:
        for variant in variants_of(bench.oracle, telling, others):
            bench.check_time()
            worked = defaultdict(list)
            left = [trial for trial in failing if not _a_part_works(variant, trial.cell, attempts)]
            for trial in bench.run([one.task(variant.case) for one in left]):
                cell = trial.cell
                unjudged = cell.has_reason("no-oracle") and trial.observation.ending == "returned"
                if cell.outcome in ("pass", "compiled") or unjudged:
                    worked[cell.lane, cell.outcome].append(cell.build)
            attempts.tried.append(variant.description)
            attempts.workarounds.extend(
                Workaround(lane, tuple(builds), variant, outcome)
                for (lane, outcome), builds in worked.items()
            )
    except OutOfTime:
        return attempts._replace(out_of_time=True)
    return attempts


def _a_part_works(variant: Variant, cell: Cell, attempts: Attempts) -> bool:
    """Two rewrites together are of no interest where one of them is enough."""
    return any(
        known.variant.name in variant.name.split("-")
        and known.lane == cell.lane
        and cell.build in known.builds
        for known in attempts.workarounds
    )


def variants_of(
    helper: Isolated, subject: Subject, other_draws: Sequence[Specimen] = ()
) -> Iterator[Variant]:
    """Yields the subject's variants, less any whose outputs the oracle finds to be different."""
    expectation = subject.case.expectation
    if subject.specimen is None or subject.case.info.invalid:
        return
    allowed = tolerances(expectation, expectation.noise)
    for name, description, specimen in _rewrites(helper, subject.specimen):
        answer = ask(helper, specimen)
        if expectation.outputs is None:
            answer = subject.answer or answer
        elif not answer.outputs or draw_mismatches(expectation.draws[0], answer.outputs, allowed):
            continue
        further = (
            Specimen(specimen.model, {key: draw.inputs[key] for key in specimen.inputs})
            for draw in other_draws
        )
        draws = [(specimen, answer), *((one, said) for one in further if (said := ask(helper, one)).outputs)]
        case = case_of(helper, f"{subject.case.info.id}+{name}", subject.table, draws)
        yield Variant(name, description, specimen, for_older_builds(helper, case, specimen.model))


def _rewrites(helper: Isolated, specimen: Specimen) -> Iterator[tuple[str, str, Specimen]]:
    model, inputs = specimen
    concrete = with_concrete_shapes(specimen)
    symbolic = [
        new.name
        for new, old in zip(fed_inputs(concrete), fed_inputs(model), strict=True)
        if new.type != old.type
    ]
    if symbolic:
        shapes = ", ".join(f"{name} {list(inputs[name].shape)}" for name in symbolic)
        yield "concrete", f"concrete shapes ({shapes})", Specimen(concrete, inputs)
    if folded := _folded(helper, model):
        yield "folded", _FOLDED, Specimen(folded, inputs)
    if symbolic and (folded := _folded(helper, concrete)):
        yield "concrete-folded", f"concrete shapes, and then {_FOLDED}", Specimen(folded, inputs)
    for opset in sorted(_OPSETS - {default_opset(model)}):
        if converted := helper.attempt("tvm_matrix.onnx_tools.opsets:convert_opset", model, opset):
            yield f"opset{opset}", f"the model converted to opset {opset}", Specimen(converted, inputs)
    if names := _settings(specimen):
        constant = f"{', '.join(names)} as {'a constant' if len(names) == 1 else 'constants'}"
        yield "const", constant, _with_constants(specimen, names)
        if symbolic:
            both = _with_constants(Specimen(concrete, inputs), names)
            yield "concrete-const", f"concrete shapes and {constant}", both


def _folded(helper: Isolated, model: onnx.ModelProto) -> onnx.ModelProto | None:
    """Returns the model with its constants folded, or None if there is nothing to fold."""
    varying = data_dependent(model)
    if all(node.op_type == "Constant" or not varying.isdisjoint(node.output) for node in model.graph.node):
        return None
    with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
        path = Path(folder, "folded.onnx")
        if not helper.attempt("tvm_matrix.onnx_tools.runtimes:fold_constants", model, path):
            return None
        folded = load_detached(path)
    used = {node.domain for node in all_nodes(folded.graph)} | {""}
    opsets = [entry for entry in folded.opset_import if entry.domain in used]
    del folded.opset_import[:]
    folded.opset_import.extend(opsets)
    return folded


def _settings(specimen: Specimen) -> list[str]:
    """Returns the inputs that only give shapes, axes or limits. With data frozen, TVM would have no work."""
    graph = specimen.model.graph
    varying = data_dependent(specimen.model)
    data = set(specimen.outputs)
    for node in reversed(graph.node):
        if not data.isdisjoint(node.output) or node.op_type in ("Shape", "Size"):
            data.update(varying.intersection(reads(node)) - settings_of(node))
    read = {name for node in graph.node for name in reads(node)}
    names = [
        name
        for name, array in specimen.inputs.items()
        if name in read and name not in data and array.size <= MAX_SETTING
    ]
    return names if len(names) < len(specimen.inputs) else []


def _with_constants(specimen: Specimen, names: list[str]) -> Specimen:
    model = with_constants(specimen.model, {name: specimen.inputs[name] for name in names})
    return Specimen(model, {name: array for name, array in specimen.inputs.items() if name not in names})
