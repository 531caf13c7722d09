"""What the published tests of single operators say, on releases that cannot be run here."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import HOST_TARGET, VERDICTS, CaseInfo, Frontend, Outcome
from tvm_matrix.results.published import PUBLISHED, recorded_ids
from tvm_matrix.store.folder import read_record

_CONSTANT_SHAPES = "+const"


class Tally(NamedTuple):
    """The tests of one operator on one release."""

    build: str
    frontend: Frontend
    outcomes: Counter[Outcome]


def without_a_binary() -> list[str]:
    """The recorded releases of which no binary is known."""
    known = catalog()
    return [name for name in recorded_ids() if name in known and not known[name].source]


def operator_evidence(operators: Collection[str], builds: Sequence[str]) -> dict[str, list[Tally]]:
    """Oldest release first. One that has the frontend, but no verdict on the operator, has an empty tally."""
    record = read_record(PUBLISHED, set(builds))
    tests = {name for name, case in record.cases.items() if _tests_one_of(case, operators)}
    # In a model, shapes and axes are nearly always constants.
    tests -= {name.removesuffix(_CONSTANT_SHAPES) for name in tests if name.endswith(_CONSTANT_SHAPES)}
    wanted = {
        key: seen
        for key, seen in record.observations.items()
        if key.case in tests and key.target == HOST_TARGET
    }
    results = judge_record(record._replace(observations=wanted))
    tallies = {
        (operator, build.id, frontend): Tally(build.id, frontend, Counter())
        for operator in operators
        for build in results.builds
        for frontend in build.frontends
    }
    for cell in results.cells:
        if cell.outcome in VERDICTS and not cell.caveat:
            (operator,) = record.cases[cell.case].operators
            tallies[operator, cell.build, cell.frontend].outcomes[cell.outcome] += 1
    return {name: [tally for key, tally in tallies.items() if key[0] == name] for name in operators}


def _tests_one_of(case: CaseInfo, operators: Collection[str]) -> bool:
    is_operator_test = case.suite_traits.tests_operators and not case.invalid
    return is_operator_test and len(case.onnx_operators) == 1 and case.onnx_operators[0] in operators
