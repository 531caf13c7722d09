"""The suite `sweep` is a grid of small ONNX models. Each varies one operator's plain call."""

from tvm_matrix.model import Case, GridPoint
from tvm_matrix.onnx_tools.generating.building import specimen_of
from tvm_matrix.onnx_tools.generating.features import call_with, words_for
from tvm_matrix.onnx_tools.generating.grid import by_chance, grid_of
from tvm_matrix.onnx_tools.generating.rules import RULES
from tvm_matrix.programs.onnx.generated import generated_case
from tvm_matrix.suites.generated_suite import unmade
from tvm_matrix.wording import listed as in_words

# With every plain case, this makes a fifth.
_QUICK_SHARE = 0.18


def listed(edition: None) -> list[Case]:
    return [
        unmade(GridPoint("sweep", operator, features).id)
        for operator in RULES
        for features in grid_of(operator)
    ]


def listed_as_quick(edition: None) -> list[Case]:
    def is_quick(case_id: str) -> bool:
        return not GridPoint.of(case_id).features or by_chance(_QUICK_SHARE, case_id)

    return [case for case in listed(edition) if is_quick(case.info.id)]


def make(case_id: str) -> Case:
    return _case(case_id, None)


def make_unjudged(case_id: str, why: str) -> Case:
    return _case(case_id, why)


def _case(case_id: str, oracle_failure: str | None) -> Case:
    _, operator, features = GridPoint.of(case_id)
    call = call_with(RULES[operator], features)
    words = tuple(words_for(RULES[operator], feature) for feature in features)
    title = f"{operator} with {in_words(words)}" if words else f"{operator}, in its plain form"
    return generated_case(case_id, title, specimen_of(call), words, call.option, call.steady, oracle_failure)
