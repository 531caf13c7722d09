"""What holds of the gate on any results, and on the published ones at their full size."""

import random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.comparing.test_gate import OLD_ONNX
from tests.made import SEEN, build, matrix_with, record
from tvm_matrix.comparing.gate import check, measured_nothing
from tvm_matrix.comparing.reruns import Reruns
from tvm_matrix.model import FAILURES, FRONTENDS, TARGETS, Caveat
from tvm_matrix.results.matrix import Matrix, matrix_of
from tvm_matrix.results.published import published

FRONTENDS_OF = {
    "0.15": ("relay",),
    "0.19-xtc": FRONTENDS,
    "0.19": FRONTENDS,
    "0.21-xtc": ("relax",),
    "0.27": ("relax",),
    "mine": ("relax",),
}
# Every build has a known fault that would explain any failure, since that must excuse none.
BUILDS = {
    name: build(name, frontends=frontends, caveats=(Caveat(text="A known fault."),))
    for name, frontends in FRONTENDS_OF.items()
}
MEASURED = [SEEN[outcome] for outcome in ("pass", "pass", "pass", "n/a", *sorted(FAILURES))]
ANY = [
    *MEASURED,
    SEEN["compiled"],
    SEEN["not-run"],
    OLD_ONNX,
    SEEN["pass"].model_copy(update={"flaky": True}),
]
KEYS = st.tuples(*map(st.sampled_from, ("ab", list(BUILDS), FRONTENDS, TARGETS)))


def cells_of(observations):
    drawn = st.dictionaries(KEYS, st.sampled_from(observations), min_size=8, max_size=60)
    return drawn.map(lambda cells: {key: as_it_can_be(key, seen) for key, seen in cells.items()})


def as_it_can_be(key, seen):
    return seen if key[2] in FRONTENDS_OF[key[1]] else SEEN["n/a"]


def report(cells):
    return matrix_of(record(cells, [BUILDS[name] for name in {key[1] for key in cells}]))


def gate(run, baseline):
    return check(run, baseline, (), Reruns(0))


@given(cells_of(ANY))
def test_any_results_pass_against_themselves(cells):
    results = report(cells)
    assume(not measured_nothing(results.verdicts))
    checked = gate(results, results)
    assert (checked.status, checked.unchecked.total()) == (0, 0)


@given(cells_of(ANY), st.sampled_from(sorted(FAILURES)), st.booleans(), st.data())
def test_turning_any_one_pass_into_a_failure_fails(cells, failure, flaky, data):
    passes = [key for key, seen in cells.items() if seen.outputs == SEEN["pass"].outputs]
    assume(passes)
    key = data.draw(st.sampled_from(passes))
    checked = gate(report(cells | {key: SEEN[failure].model_copy(update={"flaky": flaky})}), report(cells))
    assert (checked.status, [change.new.key for change in checked.regressions]) == (1, [key])


@given(cells_of(MEASURED), st.sampled_from(list(BUILDS)), st.data())
def test_adding_a_build_to_both_sides_changes_no_other_builds_verdict(baseline, added, data):
    # The baseline measured every cell here. Where it did not, the added build may rightly stand in.
    run = {key: as_it_can_be(key, data.draw(st.sampled_from(ANY))) for key in baseline}

    def verdicts(names):
        sides = ({key: seen for key, seen in side.items() if key[1] in names} for side in (run, baseline))
        checked = gate(*map(report, sides))
        changes = (change for comparison in checked.comparisons for change in comparison.every_change())
        kinds = {(one.new.key, one.kind) for one in changes if one.new.build != added}
        return kinds, set(checked.unchecked_builds) - {added}

    assert verdicts(BUILDS) == verdicts(BUILDS.keys() - {added})


@pytest.mark.tvm
def test_the_published_results_pass_against_themselves_and_fail_on_each_planted_regression():
    baseline = Matrix(published().verdicts)
    checked = gate(baseline, baseline)
    assert (checked.status, checked.unchecked.total()) == (0, 0)

    chance, results = random.Random(25), baseline.verdicts.results()
    passes = [cell for cell in results.cells if cell.outcome == "pass"]
    planted = {cell.key: chance.choice(sorted(FAILURES)) for cell in chance.sample(passes, 300)}
    cells = [
        cell.model_copy(update={"outcome": planted.get(cell.key, cell.outcome)}) for cell in results.cells
    ]
    run = matrix_with(results.model_copy(update={"cells": cells}))
    assert {change.new.key for change in gate(run, baseline).regressions} == planted.keys()
