"""This module words the published tests of operators for `try --recorded`, as evidence and no verdict."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.model import FRONTENDS, Outcome, Results
from tvm_matrix.results.operator_evidence import Tally, operator_evidence
from tvm_matrix.results.published import published
from tvm_matrix.wording import listed

_HEADING = (
    "Evidence, not a run: nothing of yours was run on the releases below. These are the published CPU tests "
    "of its operators, each alone, which may use other shapes, attributes and opsets."
)
_WORDS: dict[Outcome, str] = {
    "wrong": "wrong",
    "unsupported": "unsupported",
    "error": "with an error",
    "crash": "crashed",
    "timeout": "hung",
}


def evidence_remarks(results: Results, releases: Sequence[str]) -> list[str]:
    """Returns a heading, then the operators, worst first. A build that could not be had joins `releases`."""
    ran = {build.id for build in results.builds if build.status == "ready"}
    wanted = {*releases, *(build.id for build in results.builds)} - ran
    releases = [name for name in published().builds if name in wanted]
    operators = sorted({name for case in results.cases for name in case.onnx_operators})
    if not operators:
        return ["--recorded goes by the operators of an ONNX model, and there is none here."]
    if not releases:
        return ["--recorded has nothing to add: each of those releases was run."]
    found = operator_evidence(operators, releases)
    alike: dict[str, list[str]] = {}
    for name in sorted(operators, key=lambda name: _least_share(found[name])):
        alike.setdefault(_of_operator(found[name]), []).append(name)
    return [_HEADING, *(f"Recorded tests of {listed(names)}: {text}." for text, names in alike.items())]


def _least_share(tallies: list[Tally]) -> float:
    return min((one.outcomes["pass"] / one.outcomes.total() for one in tallies if one.outcomes), default=0)


def _of_operator(tallies: list[Tally]) -> str:
    if not any(one.outcomes for one in tallies):
        return "there are none, so nothing is known"
    frontends = ((name, [one for one in tallies if one.frontend == name]) for name in FRONTENDS)
    return ". ".join(f"{name.title()}: {'; '.join(_runs(own))}" for name, own in frontends if own)


def _runs(tallies: list[Tally]) -> Iterator[str]:
    for state, group in groupby(tallies, key=_state):
        yield f"{state} on {_span([one.build for one in group])}"


def _span(ids: list[str]) -> str:
    """Says "A to B" only of upstream's releases, with none left out between them."""
    releases = [name for name, build in catalog().items() if name == build.release]
    start = releases.index(ids[0]) if ids[0] in releases else len(releases)
    unbroken = len(ids) > 2 and releases[start : start + len(ids)] == ids
    return f"{ids[0]} to {ids[-1]}" if unbroken else listed(ids)


def _state(tally: Tally) -> str:
    passed, total = tally.outcomes["pass"], tally.outcomes.total()
    if passed == total:
        return "all passed" if total else "none ran"
    failed = ", ".join(
        f"{tally.outcomes[name]} {word}" for name, word in _WORDS.items() if tally.outcomes[name]
    )
    return f"{passed} of {total} passed ({failed})"
