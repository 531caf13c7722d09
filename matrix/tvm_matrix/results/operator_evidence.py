"""What the published tests of single operators say, on releases that cannot be run here."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.model import HOST_TARGET, VERDICTS, CaseInfo, Frontend, Outcome
from tvm_matrix.results.published import published

_CONSTANT_SHAPES = "+const"


class Tally(NamedTuple):
    """The tests of one operator on one release."""

    build: str
    frontend: Frontend
    outcomes: Counter[Outcome]


def without_a_binary() -> list[str]:
    """The recorded releases of which no binary is known."""
    known = catalog()
    return [name for name in published().builds if name in known and not known[name].source]


def operator_evidence(operators: Collection[str], builds: Sequence[str]) -> dict[str, list[Tally]]:
    """Oldest release first. One that has the frontend, but no verdict on the operator, has an empty tally."""
    verdicts = published().verdicts
    tests = {name for name, case in verdicts.cases.items() if _tests_one_of(case, operators)}
    # In a model, shapes and axes are nearly always constants.
    tests -= {name.removesuffix(_CONSTANT_SHAPES) for name in tests if name.endswith(_CONSTANT_SHAPES)}
    tallies = {
        (operator, build.id, frontend): Tally(build.id, frontend, Counter())
        for operator in operators
        for build in verdicts.builds.values()
        if build.id in builds
        for frontend in build.frontends
    }
    for cell in (cell for test in tests for cell in verdicts.row(test, builds)):
        if cell.target == HOST_TARGET and cell.outcome in VERDICTS and not cell.caveat:
            (operator,) = verdicts.cases[cell.case].operators
            tallies[operator, cell.build, cell.frontend].outcomes[cell.outcome] += 1
    return {name: [tally for key, tally in tallies.items() if key[0] == name] for name in operators}


def _tests_one_of(case: CaseInfo, operators: Collection[str]) -> bool:
    is_operator_test = case.suite_traits.tests_operators and not case.invalid
    return is_operator_test and len(case.onnx_operators) == 1 and case.onnx_operators[0] in operators
