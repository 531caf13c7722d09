"""This module makes a failing ONNX model smaller."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from tvm_matrix.files import digest
from tvm_matrix.model import Case
from tvm_matrix.onnx_tools.cutting import FEEDS, Cutter
from tvm_matrix.onnx_tools.graphs import Specimen, upstream
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.oracle import Answer, ask
from tvm_matrix.programs.onnx.loading import case_like
from tvm_matrix.programs.subject import Subject


def shrink(
    oracle: Isolated, start: Subject, still_fails: Callable[[Case], bool], suspect: int | None
) -> Iterator[Subject]:
    """Yields the smallest failing model so far after each attempt, so that the caller may stop at any time.

    Each is as valid as the start, and satisfies the predicate. A candidate is tried only if it costs less
    than the best, so the search ends. It begins with the surroundings of the `suspect` node.
    """
    assert start.specimen
    best, cutter, tried = start, Cutter(oracle, start.specimen), set[str]()

    def improve(candidates: Iterator[Specimen | None]) -> Iterator[Subject]:
        nonlocal best, cutter
        for one in candidates:
            if not one or _cost(one) >= _cost(cutter.specimen):
                continue
            key = digest(one.model.SerializeToString(), *(array.tobytes() for array in one.inputs.values()))
            part = None if key in tried else as_valid_as(oracle, start, one)
            tried.add(key)
            if part and still_fails(part.case):
                best, cutter = part, Cutter(oracle, one)
                break
            yield best
        yield best

    if suspect is not None:
        yield from improve(_around(cutter, suspect))
    earlier = None
    while best is not earlier:
        earlier = best
        yield from improve(_smaller(cutter))


def as_valid_as(oracle: Isolated, subject: Subject, part: Specimen) -> Subject | None:
    """Returns the part as a subject, unless the cut has spoilt it or made it invalid in another way."""
    assert subject.answer
    if not part.outputs or not _is_as_valid(answer := ask(oracle, part), subject.answer):
        return None
    return replace(subject, case=case_like(oracle, subject, (part, answer)), draws=((part, answer),))


def _is_as_valid(answer: Answer, original: Answer) -> bool:
    if answer.status == original.status == "invalid":
        return _without_names(answer.reason) == _without_names(original.reason)
    # A crash that needs no invalid input is a better reproducer, and still the same crash.
    return answer.status == "valid" or (answer.status == original.status and not original.outputs)


def _without_names(reason: str) -> str:
    return re.sub(r"\([^)]*\)|'[^']*'|\d+", "", reason)


def _cost(specimen: Specimen) -> tuple[int, int, int]:
    graph = specimen.model.graph
    return specimen.size, len(graph.output), len(graph.input) + len(graph.initializer)


def _around(cutter: Cutter, node: int) -> Iterator[Specimen]:
    """Yields the suspect with ever more of what leads to it. Most faults need few nodes, which run fast."""
    nearest = upstream(cutter.graph, cutter.results_of([node]))
    count = 1
    while count < len(nearest):
        yield from (cutter.cut(nearest[:count], feed=feed) for feed in FEEDS)
        count *= 2
    yield cutter.cut(nearest)
    yield cutter.cut(range(node + 1))


def _smaller(cutter: Cutter) -> Iterator[Specimen | None]:
    """Yields smaller models, first those that remove the most."""
    nodes, outputs = range(cutter.specimen.size), cutter.specimen.outputs
    yield cutter.cut(nodes, outputs)
    for chunk in _chunks(len(outputs)):
        yield cutter.cut(nodes, outputs[: chunk.start] + outputs[chunk.stop :])
    for chunk in _chunks(len(nodes)):
        rest = [index for index in nodes if index not in chunk]
        yield from (cutter.cut(rest, feed=feed) for feed in FEEDS)
    yield from map(cutter.bypass, nodes)


def _chunks(count: int) -> Iterator[range]:
    """Yields halves, then quarters, and so on down to single items."""
    size = count
    while size > 1:
        size = (size + 1) // 2
        yield from (range(start, min(start + size, count)) for start in range(0, count, size))
