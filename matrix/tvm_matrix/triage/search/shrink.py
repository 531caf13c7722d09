"""Shrinks a model while it fails in the same way."""

from collections.abc import Callable, Iterable, Iterator

from tvm_matrix.onnx_tools.cutting import FEEDS, Cutter
from tvm_matrix.onnx_tools.graphs import Specimen, upstream
from tvm_matrix.triage.search.locate import culprit
from tvm_matrix.triage.search.trials import Bench


def shrink(bench: Bench, specimen: Specimen, keep: Callable[[Specimen], None]) -> None:
    """Calls `keep` with each smaller model that fails. Raises OutOfTime at the end of the bench's budget."""
    cutter = Cutter(bench.helper, specimen)

    def improve(candidates: Iterable[Specimen | None]) -> bool:
        nonlocal cutter
        for candidate in candidates:
            if candidate and _cost(candidate) < _cost(cutter.specimen) and bench.reproduces(candidate):
                keep(candidate)
                cutter = Cutter(bench.helper, candidate)
                return True
        return False

    if (node := culprit(bench, cutter)) is not None:
        improve(_around(cutter, node))
    while improve(_smaller(cutter)):
        pass


def _cost(specimen: Specimen) -> tuple[int, int, int]:
    graph = specimen.model.graph
    return specimen.size, len(graph.output), len(graph.input) + len(graph.initializer)


def _around(cutter: Cutter, node: int) -> Iterator[Specimen]:
    """The suspect with ever more of what leads to it. Most faults need few nodes, and those run fastest."""
    nearest = upstream(cutter.graph, cutter.results_of([node]))
    count = 1
    while count < len(nearest):
        yield from (cutter.cut(nearest[:count], feed=feed) for feed in FEEDS)
        count *= 2
    yield cutter.cut(nearest)
    yield cutter.cut(range(node + 1))


def _smaller(cutter: Cutter) -> Iterator[Specimen | None]:
    """Candidates, those that would remove the most first."""
    nodes, outputs = range(cutter.specimen.size), cutter.specimen.outputs
    yield cutter.cut(nodes, outputs)
    for chunk in _chunks(len(outputs)):
        yield cutter.cut(nodes, outputs[: chunk.start] + outputs[chunk.stop :])
    for chunk in _chunks(len(nodes)):
        rest = [index for index in nodes if index not in chunk]
        yield from (cutter.cut(rest, feed=feed) for feed in FEEDS)
    yield from map(cutter.bypass, nodes)


def _chunks(count: int) -> Iterator[range]:
    """Halves, then quarters, down to single items."""
    size = count
    while size > 1:
        size = (size + 1) // 2
        yield from (range(start, min(start + size, count)) for start in range(0, count, size))
