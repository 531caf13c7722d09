"""This module holds the table of suites. It is the only place that knows a suite by its name.

A folder of cases needs no row unless it differs from the defaults. The table imports nothing heavy, so every
layer can look up the traits of a stored case by its `suite`.
"""

from typing import Literal, NamedTuple

from tvm_matrix.model.programs import ProgramKind


class SuiteTraits(NamedTuple):
    # The module that makes its cases, as `suites/generated_suite.py` describes. A folder of cases has none.
    made_by: str | None = None
    # It runs only when it is named.
    opt_in: bool = False
    # Its folder lies in that of another suite, under whose name its cases are stored.
    within: str | None = None
    # Whether its score is the share of cases that pass, or the mean grade of TVM's messages.
    scored_by: Literal["passes", "grades"] = "passes"
    # The releases of onnx whose own tests it holds. Each is scored apart, and is the second part of an id.
    editions: tuple[str, ...] = ()
    # Cases are one family, and count as one test, if their ids agree in this pattern's group `family`.
    # An id that matches the group `expansion` defines the operator of the id that ends with its family.
    family: str = r"(?P<family>.+?)(?:\+const)?"
    # The kinds whose valid cases leave no trace in a process, so that they may share a child.
    shares_child: tuple[ProgramKind, ...] = ()
    # A case of one operator is a test of that operator.
    tests_operators: bool = False
    # Its ids are those of `GridPoint`, and each case's tags are the words for its features.
    is_grid: bool = False
    # It is the part of that suite that the module's `listed_as_quick` gives. Its cases keep their ids.
    quick_part_of: str | None = None


SUITES: dict[str, SuiteTraits] = {
    "bugs": SuiteTraits(shares_child=("onnx",)),
    "diagnostics": SuiteTraits(scored_by="grades"),
    "models": SuiteTraits(shares_child=("onnx",)),
    "ops": SuiteTraits(shares_child=("onnx", "python"), tests_operators=True),
    "networks": SuiteTraits(opt_in=True),
    "pretrained": SuiteTraits(opt_in=True, within="models"),
    "pytorch": SuiteTraits(opt_in=True),
    "conformance": SuiteTraits(
        made_by="tvm_matrix.suites.conformance",
        opt_in=True,
        editions=("1.12", "1.24"),
        family=r"[^/]+/[\d.]+/(?P<family>.+?)(?P<expansion>_expanded(?:_ver\d+)?)?(?:\+const)?",
        shares_child=("onnx",),
        tests_operators=True,
    ),
    "sweep": SuiteTraits(
        made_by="tvm_matrix.suites.sweep",
        opt_in=True,
        shares_child=("onnx",),
        tests_operators=True,
        is_grid=True,
    ),
    "sweep-quick": SuiteTraits(made_by="tvm_matrix.suites.sweep", opt_in=True, quick_part_of="sweep"),
    "saved": SuiteTraits(made_by="tvm_matrix.suites.saved", opt_in=True),
}


def traits_of_suite(name: str) -> SuiteTraits:
    return SUITES.get(name) or SuiteTraits()
