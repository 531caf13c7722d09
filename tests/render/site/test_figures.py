"""What the page claims: its columns, histories, scores and commands."""

import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.made import matrix_with, written
from tests.render.site.samples import build, case, cells, results, sample_report, table_of
from tvm_matrix.model import OUTCOMES, BuildInfo, Lane, Tensor
from tvm_matrix.output.report import write_site
from tvm_matrix.render.site import commands, words
from tvm_matrix.render.site.causes import cause_titles
from tvm_matrix.render.site.events import histories
from tvm_matrix.render.site.figures import lead_figure, mean_grades
from tvm_matrix.render.site.previews import preview
from tvm_matrix.render.site.scopes import divide
from tvm_matrix.render.site.summary import summarise
from tvm_matrix.render.site.table import Column
from tvm_matrix.values import to_tensor


def tabulate(made):
    return table_of(matrix_with(made))


def history(names, outcomes):
    builds = [build(name) for name in names]
    [events] = histories(tabulate(results(builds, cells("bugs/a", builds, outcomes))))
    return [event.text for event in events]


def summary(names, *rows):
    builds = [build(name) for name in names]
    made = [cell for number, row in enumerate(rows) for cell in cells(f"bugs/{number}", builds, row)]
    table = tabulate(results(builds, made))
    return summarise(table, divide(table.cases)[0], histories(table))


def error(**fields):
    return {"outcome": "error", **fields}


@pytest.mark.parametrize(
    ("outcomes", "said"),
    [
        (["pass", "pass", "pass"], []),
        (["error", "wrong", "pass"], ["fixed in 0.27"]),
        (["pass", "crash", "pass"], ["first failed in 0.26", "fixed in 0.27"]),
        (["error", "error", "error"], ["fails since 0.25 or earlier"]),
        (["n/a", "broken", "error"], ["fails on 0.27"]),
        (["pass", "not-run", "error"], ["first failed after 0.25, by 0.27"]),
        (["pass", error(flaky=True), "pass"], []),
        (["pass", error(caveat="its LLVM"), "pass"], []),
        ([error(stage="import"), "compiled", "pass"], ["began to compile in 0.26"]),
        (["compiled", error(stage="compile"), "n/a"], ["stopped compiling in 0.26"]),
        (["error", {"outcome": "pass", "needed": ("vm",)}, "pass"], ["passed on a retry in 0.26"]),
        ([error(stage="run"), "compiled", "compiled"], []),
    ],
)
def test_a_row_says_where_it_failed_or_was_fixed(outcomes, said):
    assert history(["0.25", "0.26", "0.27"], outcomes) == said


def test_a_gap_between_releases_is_not_blamed_on_the_later_one():
    assert history(["0.9", "0.10", "0.25"], ["error", "pass", "error"]) == [
        "fixed in 0.10",
        "first failed after 0.10, by 0.25",
    ]


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.sampled_from(OUTCOMES), min_size=5, max_size=5))
def test_third_party_builds_never_change_a_history(outcomes):
    mixed = history(["0.24-xtc", "0.25", "0.26", "0.26-hhb", "0.27"], outcomes)
    assert mixed == history(["0.25", "0.26", "0.27"], [outcomes[1], outcomes[2], outcomes[4]])


def test_a_fork_is_known_by_its_id_in_bare_results():
    bare = [BuildInfo(id="0.19-xtc"), BuildInfo(id="0.25")]
    table = tabulate(results(bare, cells("bugs/a", bare, ["error", "pass"])))
    assert [words.build_tags(info) for info in table.builds] == [["third-party"], []]
    assert histories(table) == [[]]


def test_a_lacking_frontend_has_no_column_and_a_build_that_did_not_run_has_one():
    columns = table_of(sample_report()).columns
    assert [info.id for lane, info in columns if lane.frontend == "relay"] == ["0.19-xtc"]
    assert "0.24" in [info.id for _, info in columns]


def test_only_verdicts_are_in_the_denominator():
    [chart] = summary(["0.27"], *([outcome] for outcome in OUTCOMES if outcome != "compiled")).charts
    [score] = chart.scores
    assert (score.counts["pass"], score.verdicts, score.has_rate) == (1, 6, True)


def test_a_column_that_only_compiled_has_no_rate_and_no_headline():
    found = summary(["0.27"], ["compiled"], ["pass"])
    assert not found.charts[0].scores[0].has_rate
    assert found.headline is None


def test_the_headline_is_never_a_third_party_build():
    headline = summary(["0.25", "0.26", "0.27-xtc"], ["error", "pass", "pass"]).headline
    assert (headline.score.build.id, headline.events) == ("0.26", {"fixed": 1})


def test_editions_and_constant_variants_are_never_pooled():
    cases = [
        case("bugs/a"),
        case("bugs/a+const"),
        case("conformance/1.12/test_a"),
        case("conformance/1.24/test_a", edition="1.24"),
        case("conformance/1.24/test_a+const", edition="1.24"),
        case("ops/a"),
    ]
    assert {scope.id: scope.rows for scope in divide(cases)} == {
        "*": [0, 5],
        "bugs": [0],
        "ops": [5],
        "bugs+const": [1],
        "conformance/1.12": [2],
        "conformance/1.24": [3],
        "conformance/1.24+const": [4],
    }


def test_only_all_is_100_percent():
    assert [words.percent(part, 1000) for part in (0, 1, 505, 999, 1000)] == [
        "0%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]


@pytest.mark.parametrize(
    ("fields", "term"),
    [
        ({"backend": "local"}, "0.26"),
        ({"backend": "local", "location": "/my env/$(x)/python"}, "0.26=/my env/$(x)/python"),
        ({"backend": "local", "location": "/elsewhere/python", "recorded": True}, "0.26"),
        ({"backend": "docker", "location": "docker://tvm-matrix:abc"}, "0.26"),
        (
            {"backend": "docker", "location": "docker://mine", "origin": "the image mine"},
            "0.26=docker://mine",
        ),
    ],
)
def test_the_rerun_command_names_the_build(fields, term):
    assert shlex.split(commands.column_half(Column(Lane("relax", "cpu"), build("0.26", **fields))))[1] == term


@pytest.mark.parametrize(
    ("selector", "arguments"),
    [
        ((), ["run", "--suite", "bugs", "-k", "bugs/a"]),
        (("--cases", "it's; here", "-k", "a"), ["run", "--cases", "it's; here", "-k", "a"]),
        (("try", "my model.onnx"), ["try", "my model.onnx"]),
    ],
)
def test_the_rerun_command_names_the_case(selector, arguments):
    assert shlex.split(commands.case_half(case("bugs/a", selector=selector))) == ["tvm-matrix", *arguments]


def test_previews_show_the_start_of_any_value():
    values = [
        to_tensor(np.arange(5000).reshape(2, -1)),
        to_tensor(np.zeros((0, 3), "float32")),
        to_tensor(np.array(["a"])),
        Tensor(dtype="no such type", shape=(2,), data="?"),
        (None, None),
    ]
    assert preview(values).splitlines() == [
        "int64[2, 2500]: 0, 1, 2, 3, 4, 5, 6, 7, …",
        "float32[0, 3]: ",
        "string[1]",
        "no such type[2]",
        "a sequence of 2",
    ]


def test_case_ids_are_in_the_plain_text_of_a_large_page(tmp_path):
    builds = [build(f"0.{minor}") for minor in range(3, 28)]
    rows = [cell for number in range(401) for cell in cells(f"ops/c{number}+const", builds, ["pass"] * 25)]
    written(
        write_site,
        tmp_path,
        matrix_with(results(builds, rows), None),
        links=[("History", "history/index.html")],
    )
    text = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "ops/c400+const" in text
    assert "too large to show without JavaScript" in text
    assert 'href="./history/index.html"' in text


def lead(*rows):
    builds = [build("0.26"), build("0.27")]
    table = tabulate(results(builds, [cell for name, row in rows for cell in cells(name, builds, row)]))
    found = lead_figure(table, [summarise(table, scope, histories(table)) for scope in divide(table.cases)])
    return found.headline.score.build.id, found.scope.id


def test_the_headline_is_current_conformance_or_else_the_worst_suite():
    own = [("bugs/a", ["pass"] * 2), ("ops/a", ["pass", "error"]), ("ops/b", ["pass"] * 2)]
    onnx = [(f"conformance/{name}", ["pass"] * 2) for name in ("1.9/a", "1.24/a", "1.24/a+const")]
    assert lead(*own) == ("0.27", "ops")
    assert lead(*own, *onnx) == ("0.27", "conformance/1.24")
    assert lead(*own, ("conformance/1.24/a", ["pass", "not-run"])) == ("0.27", "ops")


def test_refusals_alone_give_no_rate_where_there_is_no_card():
    builds, invalid = [build("0.27")], case("diagnostics/a", invalid=True)
    table = tabulate(results(builds, cells(invalid.id, builds, ["pass"], target="cuda"), [invalid]))
    assert summarise(table, divide(table.cases)[0], histories(table)).headline is None


def test_a_mean_grade_does_not_depend_on_other_builds_or_suites():
    builds = [build("0.26"), build("0.27")]
    rows = [
        *cells("diagnostics/a", builds, ["n/a", error(grade=1)]),
        *cells("diagnostics/b", builds, [error(grade=2), error(grade=4)]),
        *cells("diagnostics/c", builds, [error(grade=4, credit="onnx")] * 2),
        *cells("diagnostics/d", builds, [error(grade=0, caveat="its LLVM")] * 2),
        *cells("bugs/a", builds, [error(grade=0)] * 2),
    ]
    assert mean_grades(tabulate(results(builds, rows))) == [(2, 1), (2.5, 2)]


def test_causes_are_titled_by_what_tells_them_apart():
    long = "Check failed: the operand of this call must be a tensor, but it is a"
    found = [
        ("a", ("Erf",), "The following operators are not supported: Erf"),
        ("b", ("Add", "Loop"), "The following operators are not supported: Loop"),
        ("c", (), f"{long} tuple"),
        ("d", (), f"{long} shape"),
        ("e", ("Pad",), "Converting Pad: Killed"),
        ("f", ("Pad",), "Killed"),
    ]
    builds, cases = [build("0.27")], [case(f"bugs/{name}", operators=ops) for name, ops, _ in found]
    rows = [
        cells(f"bugs/{name}", builds, [error(message=text, signature=name)])[0] for name, _, text in found
    ]
    titles = cause_titles(tabulate(results(builds, rows, cases)))
    assert [titles[name].subject for name in "abef"] == ["Erf", "Loop", "Pad in e", "Pad in f"]
    assert [titles[name].text for name in "cd"] == [
        "Check failed: the … a tuple",
        "Check failed: the … a shape",
    ]


@pytest.mark.parametrize(
    ("name", "fields", "binary"),
    [
        ("0.27", {"recorded": True}, "at hand"),
        ("0.20", {"recorded": True}, "none"),
        ("0.20", {"status": "not-run"}, "none"),
        ("0.20", {"location": "/my/python"}, "at hand"),
        ("mine", {"recorded": True, "kind": "user"}, "none"),
    ],
)
def test_whether_a_build_can_be_run_again(name, fields, binary):
    assert commands.binary_of(build(name, **fields)) == binary
