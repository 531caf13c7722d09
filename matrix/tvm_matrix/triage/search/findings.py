"""What `try` learns beyond the version table: the nodes at fault, and workarounds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Cell, Lane, Outcome
from tvm_matrix.onnx_tools.cutting import Cutter
from tvm_matrix.onnx_tools.graphs import describe_node
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.search.locate import import_blockers, locate_fault, wrong_before
from tvm_matrix.triage.search.trials import (
    Bench,
    Budget,
    OutOfTime,
    Trial,
    is_failure,
    on_its_draw,
    run_tasks,
)
from tvm_matrix.triage.search.variants import Variant, variants_of
from tvm_matrix.triage.subject.loading import Subject

_WORDS = {
    "alone": "the first node to diverge is {}, which is wrong on the oracle's own inputs",
    "together": "the values first go wrong at node {}, which is right alone; `reduce` finds the others",
    "earlier": "the first node to go wrong is {}; the error comes later, from its wrong result",
    "fails": "the failure begins with node {}",
}


class Blame(NamedTuple):
    """What was seen on these very builds."""

    line: Lane
    builds: tuple[str, ...]
    text: str


class Workaround(NamedTuple):
    line: Lane
    builds: tuple[str, ...]
    variant: Variant
    # Or "compiled", or "not-run" where it ran and no oracle could judge it.
    outcome: Outcome = "pass"


def find_nodes(
    lab: Lab, helper: Isolated, subject: Subject, trials: Sequence[Trial], budget: Budget
) -> list[Blame]:
    """`trials` stand oldest build first. The newest are examined first, in case the time runs out."""
    if subject.specimen is None:
        return []
    cutters: dict[int, Cutter] = {}
    seen: defaultdict[tuple[Lane, str], list[str]] = defaultdict(list)
    for trial in reversed(trials):
        if is_failure(trial.cell):
            bench = Bench(lab, helper, subject, trial, budget)
            specimen = bench.subject.specimen or subject.specimen
            texts = _examine(bench, cutters.setdefault(id(specimen), Cutter(helper, specimen)))
            for text in dict.fromkeys(texts):
                seen[trial.cell.lane, text].insert(0, trial.cell.build)
    return [Blame(line, tuple(builds), text) for (line, text), builds in seen.items()]


def _examine(bench: Bench, cutter: Cutter) -> Iterator[str]:
    cell, nodes = bench.failure.cell, cutter.graph.node
    unsupported: set[str] = set()
    try:
        if cell.stage == "import" and not bench.failure.case.info.invalid:
            for number, blocker in enumerate(import_blockers(bench, cutter)):
                if blocker.cell.outcome == "unsupported":
                    form = "" if blocker.node is None else " (as used here)"
                    unsupported.update(name + form for name in blocker.operators)
                if blocker.node is not None and number:
                    later = describe_node(nodes[blocker.node])
                    yield f"it is also blocked by node {later}: {blocker.cell.message}"
                elif blocker.node is not None:
                    earlier = wrong_before(bench, cutter, blocker.node) if cell.outcome == "error" else None
                    words = _WORDS["earlier"] if earlier is not None else "the import is blocked by node {}"
                    yield words.format(describe_node(nodes[blocker.node if earlier is None else earlier]))
                elif not number:
                    first = (node for node in nodes if node.op_type in blocker.operators)
                    if (node := next(first, None)) is not None:
                        yield f"the import is blocked by node {describe_node(node)}"
        elif cell.outcome != "timeout" and (fault := locate_fault(bench, cutter)):
            accepted = cell.outcome == "wrong" and not cell.mismatch
            words = "the invalid node is {}" if accepted else _WORDS[fault.how]
            yield words.format(describe_node(nodes[fault.node]))
    except BadInput as error:
        yield f"the search for nodes at fault stopped: {error}"
    except OutOfTime:
        yield "the search for nodes at fault ran out of time; raise --budget"
    if unsupported:
        yield f"unsupported operators: {', '.join(sorted(unsupported))}"


class Attempts(NamedTuple):
    workarounds: list[Workaround]
    # The variants that ran on every failing cell, by their descriptions.
    tried: list[str]
    out_of_time: bool = False


def find_workarounds(
    lab: Lab, helper: Isolated, subject: Subject, trials: Sequence[Trial]
) -> list[Workaround]:
    """The variants that were seen to pass where the subject fails."""
    return try_variants(lab, helper, subject, trials, Budget()).workarounds


def try_variants(
    lab: Lab, helper: Isolated, subject: Subject, trials: Sequence[Trial], budget: Budget
) -> Attempts:
    failing = [trial for trial in trials if is_failure(trial.cell)]
    attempts = Attempts([], [])
    if not failing:
        return attempts
    # A setting is frozen at the value that failed.
    telling = on_its_draw(subject, failing[-1])[0]
    others = [
        own
        for own in (subject.specimen, *(draw for draw, _ in subject.further))
        if own and own is not telling.specimen
    ]
    try:
        for variant in variants_of(helper, telling, others):
            budget.check()
            worked = defaultdict(list)
            cells = [trial.cell for trial in failing if not _a_part_works(variant, trial.cell, attempts)]
            for trial in run_tasks(lab, [Task(variant.case, cell.build, *cell.lane) for cell in cells]):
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
        and known.line == cell.lane
        and cell.build in known.builds
        for known in attempts.workarounds
    )
