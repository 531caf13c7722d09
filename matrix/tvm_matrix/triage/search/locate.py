"""This module finds the nodes behind a failure by running parts of the model."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Cell
from tvm_matrix.onnx_tools.cutting import Cutter
from tvm_matrix.onnx_tools.graphs import describe_node, operators_within, producers, upstream, working_nodes
from tvm_matrix.onnx_tools.oracle import ask
from tvm_matrix.programs.onnx.shrinking import as_valid_as
from tvm_matrix.programs.subject import Subject
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.triage.search.bench import Bench, Trial, is_failure
from tvm_matrix.triage.search.failure import Failure, diverging_outputs, fails_alike
from tvm_matrix.triage.search.nodes_alone import first_wrong_alone, is_wrong_alone

_MISSING = re.compile(r"operators are not supported for frontend ONNX: ([\w, .]+)")
_CONVERTING = re.compile(r"^Error converting operator (\w+),", re.MULTILINE)

_WORDS = {
    "alone": "the first node to diverge is {}, which is wrong on the oracle's own inputs",
    "together": "the values first go wrong at node {}, which is right alone; `reduce` finds the others",
    "earlier": "the first node to go wrong is {}; the error comes later, from its wrong result",
    "fails": "the failure begins with node {}",
}


class Blocker(NamedTuple):
    """A blocker is a node that stops the import, or else the operators that the importer does not know."""

    cell: Cell
    node: int | None
    operators: Collection[str]


class Fault(NamedTuple):
    node: int
    # "alone": it is wrong on the oracle's inputs. "together": only with the nodes before it.
    # "earlier": it is wrong alone, and a later node fails of that. "fails": the failure begins with it.
    how: Literal["alone", "together", "earlier", "fails"]


def find_nodes(bench: Bench, subject: Subject, trials: Sequence[Trial]) -> list[tuple[Cell, str]]:
    """Says what was found on each failing cell. The newest come first, in case the time runs out."""
    cutters: dict[int, Cutter] = {}
    found: list[tuple[Cell, str]] = []
    for trial in reversed(trials):
        if is_failure(trial.cell):
            failure = Failure(bench, subject, trial)
            specimen = failure.subject.specimen
            assert specimen
            cutter = cutters.setdefault(id(specimen), Cutter(bench.oracle, specimen))
            found += [(trial.cell, text) for text in _examine(failure, cutter)]
    return found


def _examine(failure: Failure, cutter: Cutter) -> Iterator[str]:
    cell, nodes = failure.trial.cell, cutter.graph.node
    unsupported: set[str] = set()
    try:
        if cell.stage == "import" and not failure.trial.case.info.invalid:
            for number, blocker in enumerate(_import_blockers(failure, cutter)):
                if blocker.cell.outcome == "unsupported":
                    form = "" if blocker.node is None else " (as used here)"
                    unsupported.update(name + form for name in blocker.operators)
                if blocker.node is not None and number:
                    later = describe_node(nodes[blocker.node])
                    yield f"it is also blocked by node {later}: {blocker.cell.message}"
                elif blocker.node is not None:
                    earlier = (
                        _wrong_before(failure, cutter, blocker.node) if cell.outcome == "error" else None
                    )
                    words = _WORDS["earlier"] if earlier is not None else "the import is blocked by node {}"
                    yield words.format(describe_node(nodes[blocker.node if earlier is None else earlier]))
                elif not number:
                    first = (node for node in nodes if node.op_type in blocker.operators)
                    if (node := next(first, None)) is not None:
                        yield f"the import is blocked by node {describe_node(node)}"
        elif cell.outcome != "timeout" and (fault := locate_fault(failure, cutter, look_earlier=True)):
            accepted = cell.outcome == "wrong" and not cell.mismatch
            words = "the invalid node is {}" if accepted else _WORDS[fault.how]
            yield words.format(describe_node(nodes[fault.node]))
    except BadInput as error:
        yield f"the search for nodes at fault stopped: {error}"
    except OutOfTime:
        yield "the search for nodes at fault ran out of time; raise --budget"
    if unsupported:
        yield f"unsupported operators: {', '.join(sorted(unsupported))}"


def locate_fault(failure: Failure, cutter: Cutter, look_earlier: bool) -> Fault | None:
    nodes, trial = working_nodes(cutter.graph), failure.trial
    if not nodes:
        return None
    if wrong := diverging_outputs(trial):
        if "count" not in wrong.values():
            outputs = [cutter.specimen.outputs[index] for index in wrong]
            nodes = sorted(set(upstream(cutter.graph, outputs)) & set(nodes)) or nodes
        return _wrong_node(failure, cutter, nodes, trial)

    def fails_up_to(last: int) -> bool:
        part = cutter.cut(range(last + 1))
        # Whether TVM accepts an invalid program is the one failure that only the oracle can tell.
        if trial.cell.outcome != "wrong":
            return fails_alike(failure.attempt(part), trial)
        as_valid = as_valid_as(failure.bench.oracle, failure.subject, part)
        return as_valid is not None and failure.recurs_in(as_valid.case)

    index = _first_failing(cutter, nodes, trial, fails_up_to)
    earlier = _wrong_before(failure, cutter, index) if look_earlier else None
    return Fault(index, "fails") if earlier is None else Fault(earlier, "earlier")


def _wrong_before(failure: Failure, cutter: Cutter, index: int) -> int | None:
    """Finds a node that gives this failing one a wrong operand, if this one works on right ones."""
    before = sorted(set(upstream(cutter.graph, cutter.reads[index])) & set(working_nodes(cutter.graph)))
    if not before or failure.trial.case.info.invalid:
        return None
    alone = cutter.cut([index])
    # A node whose operand cannot be fed, as a sequence cannot, is never really alone.
    if len(working_nodes(alone.model.graph)) == 1 and fails_alike(failure.attempt(alone), failure.trial):
        return None
    operands = [name for name in cutter.results_of(before) if name in cutter.reads[index]]
    trial = failure.run(cutter.cut(before, operands))
    if not trial.cell.mismatch:
        return None
    found = _wrong_node(failure, cutter, before, trial)
    return found.node if found.how == "alone" else None


def _wrong_node(failure: Failure, cutter: Cutter, nodes: list[int], trial: Trial) -> Fault:
    """`trial` shows that these nodes give a wrong output."""
    if len(nodes) == 1:
        return Fault(nodes[0], "alone")
    if (index := first_wrong_alone(failure, cutter, nodes)) is not None:
        return Fault(index, "alone")

    def wrong_up_to(last: int) -> bool:
        return bool(failure.run(cutter.cut([index for index in nodes if index <= last])).cell.mismatch)

    index = _first_failing(cutter, nodes, trial, wrong_up_to)
    return Fault(index, "alone" if is_wrong_alone(failure, cutter, index) else "together")


def _import_blockers(failure: Failure, cutter: Cutter) -> Iterator[Blocker]:
    """Yields everything that stops the import. Each is cut out in turn, so that the next can show."""
    graph, trial = cutter.graph, failure.trial
    nodes, working = list(range(cutter.specimen.size)), set(working_nodes(graph))

    def stops_alike(last: int) -> bool:
        return fails_alike(failure.attempt(cutter.cut([index for index in nodes if index <= last])), trial)

    while working.intersection(nodes):
        if missing := _missing_operators(trial):
            yield Blocker(trial.cell, None, missing)
            gone = {index for index in nodes if missing & operators_within(graph.node[index])}
        else:
            index = _first_failing(cutter, sorted(working.intersection(nodes)), trial, stops_alike)
            node = graph.node[index]
            yield Blocker(trial.cell, index, (node.op_type,))
            # Nodes like it would most likely fail alike, at the cost of a search each.
            alike = node.op_type, node.attribute
            gone = {at for at in nodes if (graph.node[at].op_type, graph.node[at].attribute) == alike}
        nodes = _without_dependents(cutter, [index for index in nodes if index not in gone])
        if not gone or working.isdisjoint(nodes):
            return
        trial = failure.attempt(part := cutter.cut(nodes))
        # What was fed in place of a removed node may have made the rest invalid.
        if not is_failure(trial.cell) or ask(failure.bench.oracle, part).status == "invalid":
            return


def _without_dependents(cutter: Cutter, nodes: list[int]) -> list[int]:
    """Leaves out the nodes that cannot be fed, because nothing is known of what a removed node returns."""
    made_by, kept = producers(cutter.graph), set[int]()
    for index in nodes:
        removed = (name for name in cutter.reads[index] if name in made_by and made_by[name] not in kept)
        if all(map(cutter.can_feed, removed)):
            kept.add(index)
    return sorted(kept)


def _missing_operators(trial: Trial) -> set[str]:
    found = _MISSING.search(trial.observation.raised.text) if trial.observation.raised else None
    return set(re.findall(r"\w+", found[1])) if found else set()


def _first_failing(cutter: Cutter, nodes: list[int], trial: Trial, fails_up_to: Callable[[int], bool]) -> int:
    """Finds the node by a binary search over the model's beginnings, helped by what TVM said."""
    graph = cutter.graph
    converting = set(_CONVERTING.findall(trial.observation.stdout))
    nodes = [index for index in nodes if converting & operators_within(graph.node[index])] or nodes
    # An operator in the message is only a hint, so its node and the one before are merely tried first.
    words = set(re.findall(r"\w+", trial.cell.message))
    hinted = [at for at, index in enumerate(nodes) if graph.node[index].op_type in words]
    guesses = [guess for at in hinted for guess in (at, at - 1)] if len(hinted) <= 2 else []
    passes, fails = -1, len(nodes) - 1
    while fails - passes > 1:
        middle = next((at for at in guesses if passes < at < fails), (passes + fails) // 2)
        passes, fails = (passes, middle) if fails_up_to(nodes[middle]) else (middle, fails)
    return nodes[fails]
