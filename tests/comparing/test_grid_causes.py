"""A grid's failures are grouped by cause, and values that ONNX does not settle are counted apart."""

import json
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tvm_matrix
from tests.made import SEEN, case, command, compared, outputs, record, written
from tvm_matrix.comparing.findings import findings_of, headline
from tvm_matrix.comparing.grid_causes import root_and_trigger
from tvm_matrix.model import Expectation, GridPoint
from tvm_matrix.output.report import write_observations

FEATURES = ("axis=1", "dtype=float16", "opset=10")
POINTS = [GridPoint("sweep", "Op", some) for size in range(4) for some in combinations(FEATURES, size)]


def grid(cells):
    def info(name):
        point = GridPoint.of(name)
        tags = tuple(one.removeprefix("dtype=").replace("opset=", "opset ") for one in point.features)
        return case(name, suite="sweep", tags=tags, operators=(point.operator,))

    cells = {f"sweep/{key}": seen for key, seen in cells.items()}
    return record(cells, cases=[info(key.split()[0]) for key in cells])


@given(st.sets(st.sampled_from(FEATURES), min_size=1))
def test_the_features_that_a_fault_needs_are_its_trigger(needed):
    ways = {point: "values" if needed <= set(point.features) else "" for point in POINTS}
    for point in (point for point in POINTS if ways[point]):
        root, trigger = root_and_trigger(point, ways)
        assert set(root.features) == set(trigger) == needed


@given(st.dictionaries(st.sampled_from(POINTS), st.sampled_from(["", "values", "shape"]), min_size=1))
def test_no_feature_is_blamed_without_a_neighbour_that_passes_without_it(ways):
    for point in (point for point in ways if ways[point]):
        root, trigger = root_and_trigger(point, ways)
        assert ways[root] == ways[point] and set(trigger) <= set(root.features) <= set(point.features)
        for feature in trigger:
            assert any(
                set(one.features) <= set(root.without(feature).features) for one in ways if not ways[one]
            )


def test_a_report_lists_each_cause_with_its_simplest_case_and_trigger(tmp_path):
    cells = {
        "Asin/plain 0.27": "pass",
        "Asin/axis=1 0.27": "pass",
        "Asin/axis=1+dtype=float16 0.27": "error",
        "Asin/dtype=float16 0.27": "error",
        "Atan/plain 0.27": "pass",
        "Atan/dtype=float16 0.27": "error",
        "TopK/plain 0.27": "pass",
        "TopK/opset=10 0.27": "wrong",
        "TopK/axis=1+opset=10 0.27": "wrong",
        "TopK/dtype=float16 0.27": "wrong",
        "OneHot/plain 0.27": "wrong",
        "OneHot/axis=1 0.27": "wrong",
    }
    written(write_observations, tmp_path, grid(cells))
    command("report", tmp_path)
    causes = json.loads((tmp_path / "causes.json").read_text())
    assert sorted(
        (one["simplest"]["case"], one["triggers"], one["operators"], one["columns"][0]["cases"])
        for one in causes
    ) == [
        ("sweep/Asin/dtype=float16", ["float16"], ["Asin", "Atan"], 3),
        ("sweep/OneHot/plain", [], ["OneHot"], 2),
        ("sweep/TopK/dtype=float16", ["float16"], ["TopK"], 1),
        ("sweep/TopK/opset=10", ["opset 10"], ["TopK"], 2),
    ]


def unsettled(cells):
    other = SEEN["wrong"].model_copy(update={"outputs": outputs(3)})
    shapeless = SEEN["wrong"].model_copy(update={"outputs": outputs(1, 1)})
    made = grid({key: {"other": other, "shape": shapeless}.get(seen, seen) for key, seen in cells.items()})
    expectation = Expectation(outputs=outputs(1), unspecified="ONNX does not say how Max treats NaN.")
    return made._replace(expectations=dict.fromkeys(made.cases, expectation))


@pytest.mark.parametrize(
    ("old", "new", "kind", "status"),
    [
        ("pass", "wrong", "behaviour", 0),
        ("wrong", "pass", "behaviour", 0),
        ("wrong", "other", "behaviour", 0),
        ("error", "wrong", "behaviour", 0),
        ("wrong", "wrong", "same", 0),
        ("wrong", "error", "regression", 1),
        ("wrong", "shape", "regression", 1),
        ("pass", "shape", "regression", 1),
    ],
)
def test_a_change_in_unspecified_values_is_no_regression_and_no_fix(tmp_path, old, new, kind, status):
    comparison = compared(unsettled({"Max/holds=nan-first 0.25": old, "Max/holds=nan-first 0.26": new}))
    assert [change.kind for change in comparison.every_change()] == [kind]
    if kind == "behaviour":
        assert headline(findings_of(comparison)) == headline(
            findings_of(compared(grid({"Max/plain 0.25": "pass", "Max/plain 0.26": "pass"})))
        )
    for name, seen in (("before", old), ("now", new)):
        written(write_observations, tmp_path / name, unsettled({"Max/holds=nan-first 0.26": seen}))
    assert tvm_matrix.check(tmp_path / "now", tmp_path / "before", reruns=0).status == status


def test_the_summary_names_changed_behaviour_and_what_a_regression_needs(tmp_path):
    made = unsettled(
        {"Max/holds=nan-first 0.25": "pass", "Max/holds=nan-first 0.26": "wrong"}
        | {
            f"{name}/dtype=float16 {build}": seen
            for name in ("Asin", "Atan")
            for build, seen in (("0.25", "pass"), ("0.26", "error"))
        }
    )
    written(write_observations, tmp_path / "run", made)
    assert "1 differ only where ONNX does not settle" in command("report", tmp_path / "run")
    tvm_matrix.compare("0.25", "0.26", results=tmp_path / "run", out=tmp_path / "notes", reruns=0)
    (summary,) = (tmp_path / "notes").rglob("summary.md")
    text = summary.read_text()
    assert "Changed behaviour" in text and "silent wrong" not in text and "with float16: error" in text
