"""Finds the nodes behind a failure by running parts of the model."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from tvm_matrix.model import Cell
from tvm_matrix.onnx_tools.cutting import Cutter
from tvm_matrix.onnx_tools.graphs import operators_within, producers, upstream, working_nodes
from tvm_matrix.onnx_tools.oracle import ask
from tvm_matrix.triage.search.alone import first_wrong_alone, is_wrong_alone
from tvm_matrix.triage.search.trials import Bench, Trial, is_failure

_MISSING = re.compile(r"operators are not supported for frontend ONNX: ([\w, .]+)")
_CONVERTING = re.compile(r"^Error converting operator (\w+),", re.MULTILINE)


class Blocker(NamedTuple):
    """Either a node that stops the import, or the operators that the importer does not know at all."""

    cell: Cell
    node: int | None
    operators: tuple[str, ...]


class Fault(NamedTuple):
    node: int
    # "alone": it is wrong on the oracle's inputs. "together": only with the nodes before it.
    # "earlier": it is wrong alone, and a later node fails of that. "fails": the failure begins with it.
    how: Literal["alone", "together", "earlier", "fails"]


def culprit(bench: Bench, cutter: Cutter) -> int | None:
    """The first node whose output diverges, or the first with which the model fails as it does."""
    found = locate_fault(bench, cutter, look_earlier=False)
    return None if found is None else found.node


def locate_fault(bench: Bench, cutter: Cutter, look_earlier: bool = True) -> Fault | None:
    nodes, failure = working_nodes(cutter.graph), bench.failure
    if not nodes:
        return None
    if wrong := bench.diverging_outputs(failure):
        if "count" not in wrong.values():
            outputs = [cutter.specimen.outputs[index] for index in wrong]
            nodes = sorted(set(upstream(cutter.graph, outputs)) & set(nodes)) or nodes
        return _wrong_node(bench, cutter, nodes, failure)

    def fails_up_to(last: int) -> bool:
        part = cutter.cut(range(last + 1))
        # Whether TVM accepts an invalid program is the one failure that only the oracle can tell.
        return (
            bench.reproduces(part)
            if failure.cell.outcome == "wrong"
            else bench.is_same(bench.attempt(part), failure)
        )

    index = _first_failing(cutter, nodes, failure, fails_up_to)
    earlier = wrong_before(bench, cutter, index) if look_earlier else None
    return Fault(index, "fails") if earlier is None else Fault(earlier, "earlier")


def wrong_before(bench: Bench, cutter: Cutter, index: int) -> int | None:
    """A node that gives this failing one a wrong operand, where this one does not fail on right ones."""
    before = sorted(set(upstream(cutter.graph, cutter.reads[index])) & set(working_nodes(cutter.graph)))
    if not before or bench.failure.case.info.invalid:
        return None
    alone = cutter.cut([index])
    # A node whose operand cannot be fed, as a sequence cannot, is never really alone.
    if len(working_nodes(alone.model.graph)) == 1 and bench.is_same(bench.attempt(alone), bench.failure):
        return None
    operands = [name for name in cutter.results_of(before) if name in cutter.reads[index]]
    trial = bench.run(cutter.cut(before, operands))
    if not trial.cell.mismatch:
        return None
    found = _wrong_node(bench, cutter, before, trial)
    return found.node if found.how == "alone" else None


def _wrong_node(bench: Bench, cutter: Cutter, nodes: list[int], trial: Trial) -> Fault:
    """`trial` shows that these nodes give a wrong output."""
    if len(nodes) == 1:
        return Fault(nodes[0], "alone")
    if (index := first_wrong_alone(bench, cutter, nodes)) is not None:
        return Fault(index, "alone")

    def wrong_up_to(last: int) -> bool:
        return bool(bench.run(cutter.cut([index for index in nodes if index <= last])).cell.mismatch)

    index = _first_failing(cutter, nodes, trial, wrong_up_to)
    return Fault(index, "alone" if is_wrong_alone(bench, cutter, index) else "together")


def import_blockers(bench: Bench, cutter: Cutter) -> Iterator[Blocker]:
    """Everything that stops the import. Each is cut out in turn, so that the next can show."""
    graph, trial = cutter.graph, bench.failure
    nodes, working = list(range(cutter.specimen.size)), set(working_nodes(graph))

    def fails_alike(last: int) -> bool:
        return bench.is_same(bench.attempt(cutter.cut([index for index in nodes if index <= last])), trial)

    while working.intersection(nodes):
        if missing := _missing_operators(trial):
            yield Blocker(trial.cell, None, tuple(sorted(missing)))
            gone = {index for index in nodes if missing & operators_within(graph.node[index])}
        else:
            index = _first_failing(cutter, sorted(working.intersection(nodes)), trial, fails_alike)
            node = graph.node[index]
            yield Blocker(trial.cell, index, (node.op_type,))
            # Its twins would most likely tell the same story, at the cost of a search each.
            gone = {
                other
                for other in nodes
                if (graph.node[other].op_type, graph.node[other].attribute) == (node.op_type, node.attribute)
            }
        nodes = [index for index in nodes if index not in gone]
        nodes = _without_dependents(cutter, nodes)
        if not gone or working.isdisjoint(nodes):
            return
        trial = bench.attempt(part := cutter.cut(nodes))
        # What was fed in place of a removed node may have made the rest invalid.
        if not is_failure(trial.cell) or ask(bench.helper, part).status == "invalid":
            return


def _without_dependents(cutter: Cutter, nodes: list[int]) -> list[int]:
    """Leaves out the nodes that cannot be fed, because nothing is known of what a removed node returns."""
    made_by, kept = producers(cutter.graph), set[int]()
    for index in nodes:
        if all(
            name not in made_by or made_by[name] in kept or cutter.can_feed(name)
            for name in cutter.reads[index]
        ):
            kept.add(index)
    return sorted(kept)


def _missing_operators(trial: Trial) -> set[str]:
    found = _MISSING.search(trial.observation.raised.text) if trial.observation.raised else None
    return set(re.findall(r"\w+", found[1])) if found else set()


def _first_failing(cutter: Cutter, nodes: list[int], trial: Trial, fails_up_to: Callable[[int], bool]) -> int:
    """A binary search over the model's beginnings, helped by what TVM said."""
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
