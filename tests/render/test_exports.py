import csv
import io
import json
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.made import bare, build, case, command, compared, matrix_with, raised, record, saved
from tvm_matrix.comparing.notes import release_notes
from tvm_matrix.comparing.past_runs import release_pairs
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import OUTCOMES
from tvm_matrix.render.exports import results_csv, results_junit
from tvm_matrix.render.notes.markdown import code, notes_markdown, plain
from tvm_matrix.render.notes.text import one_line

MARKUP = (
    "=1+1 <script>alert(1)</script> `` ` [a](https://b.invalid) ![c](d) *e* "
    '| @f #12 &lt; ]]> \x00\x1b[31m\n# g "h"'
)
TEXTS = st.text(
    st.sampled_from(list("`*_[]()<>&|~$#!@:\\-+=.1a \n\r\t\"',\x00\x0b\ufffe\u202eé")), max_size=30
)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
quick = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@quick
@given(TEXTS)
@example(MARKUP)
def test_text_stays_text_in_markdown(text):
    for write, kind in ((plain, "text"), (code, "code_inline")):
        blocks = MARKDOWN.parse(write(text))
        assert [block.type for block in blocks] in ([], ["paragraph_open", "inline", "paragraph_close"])
        spans = [span for block in blocks for span in block.children or () if span.content or span.tag]
        assert {span.type for span in spans} <= {kind}
        assert "".join(span.content for span in spans).replace("\u2060", "") == one_line(text)


def test_markdown_mentions_nobody():
    assert "@f" not in plain(MARKUP)
    assert "#12" not in plain(MARKUP)
    assert "https://" not in plain(MARKUP)


@settings(quick, max_examples=50)
@given(TEXTS)
@example(MARKUP)
def test_text_stays_text_in_junit_and_csv(text):
    results = judge_record(record({"a 0.26": "error"}))
    cell = results.cells[0].model_copy(update={"message": text})
    results = results.model_copy(update={"cells": (cell,)})
    tags = [
        element.tag
        for element in ElementTree.fromstring("".join(results_junit(matrix_with(results).verdicts))).iter()
    ]
    assert tags == ["testsuites", "testsuite", "testcase", "failure"]
    (row,) = csv.DictReader(io.StringIO("".join(results_csv(matrix_with(results).verdicts)), newline=""))
    assert (row["outcome"], row["flaky"]) == ("error", "false")
    assert not row["message"].lstrip().startswith(("=", "+", "-", "@"))


def test_the_page_holds_no_markup_from_results(tmp_path):
    info = case(MARKUP, title=MARKUP, report="javascript:alert(1)")
    cells = {(MARKUP, "0.25"): "pass", (MARKUP, "0.26"): raised(MARKUP)}
    folder = saved(tmp_path / "run", cells, [build("0.26", origin=MARKUP, kind="third-party")], [info])
    command("compare", "0.25", "0.26", "--results", folder, "--out", tmp_path / "out")
    for page in (
        (tmp_path / "out/index.html").read_text(),
        MARKDOWN.render((tmp_path / "out/notes.md").read_text()),
    ):
        assert "&lt;script&gt;" in page
        assert not any(markup in page for markup in ("<script", "<img", "javascript:", 'href="https://b'))


def test_markdown_fits_a_github_release_and_keeps_every_section():
    cells = {}
    for number in range(700):
        cause = "".join(chr(97 + int(digit)) for digit in str(number))
        failure = raised(f"The shape {cause} does not match {'é' * 200}")
        cells |= {f"r{number} 0.25": "pass", f"r{number} 0.26": failure}
        cells |= {f"f{number} 0.25": failure, f"f{number} 0.26": "pass"}
    text = notes_markdown(release_notes(compared(record(cells | {"z 0.25": "pass", "z 0.26": "wrong"}))))
    assert 90_000 < len(text.encode()) < 125_000
    assert text.index("silent wrong result") < text.index("more causes") < text.index("### Fixes (700)")


def test_only_verdicts_count_as_passes_or_failures(tmp_path):
    folder = bare(
        tmp_path / "run", {f"{outcome} 0.26": outcome for outcome in OUTCOMES if outcome != "broken"}
    )
    command("export", folder)
    totals = ElementTree.parse(folder / "junit.xml").getroot().attrib
    assert [totals[name] for name in ("tests", "failures", "errors", "skipped")] == ["9", "5", "0", "3"]
    assert ElementTree.parse(folder / "badge.svg").getroot().get("aria-label") == "TVM 0.26: 1/6 pass"
    assert "| 0.26 relax cpu | 1 |" in (folder / "summary.md").read_text()


def test_candidates_are_compared_with_the_last_final_release():
    builds = [build(name) for name in ("0.19-xtc", "0.9", "0.27", "0.28.0rc1", "0.28", "mine")]
    assert list(release_pairs(builds)) == [("0.9", "0.27"), ("0.27", "0.28.0rc1"), ("0.27", "0.28")]


def test_a_site_keeps_every_count_and_the_latest_pages(tmp_path):
    site = tmp_path / "site"
    first = saved(tmp_path / "first", {"a 0.27": "pass", "a 0.28.0rc1": "wrong"})
    assert "0.27-to-0.28.0rc1" in command("publish", first, "--site", site, "--name", "one")
    command(
        "publish",
        bare(tmp_path / "second", {"a 0.27": "error"}),
        "--site",
        site,
        "--name",
        "two",
        "--keep",
        1,
    )
    assert [run["name"] for run in json.loads((site / "history/runs.json").read_text())["runs"]] == [
        "two",
        "one",
    ]
    assert [path.parent.name for path in site.glob("history/*/index.html")] == ["two"]
    assert "compare/0.27-to-0.28.0rc1/index.html" in (site / "history/index.html").read_text()
    assert 'history/index.html"' in (site / "index.html").read_text()
    assert not (site / "observations.jsonl.zst").exists()


@pytest.mark.parametrize("name", ["../kept", "/", ""])
def test_no_run_name_leads_out_of_the_site(tmp_path, name):
    run, site = saved(tmp_path / "run", {"a 0.27": "pass"}), tmp_path / "site"
    assert "cannot name" in command("publish", run, "--site", site, "--name", name, status=2)
    (site / "history").mkdir(parents=True)
    (site / "history/runs.json").write_text(
        json.dumps({"format": 1, "runs": [{"name": "../x", "columns": []}]})
    )
    assert "damaged" in command("publish", run, "--site", site, "--keep", 1, status=2)


def test_refusals_on_a_card_that_was_not_there_are_no_part_of_a_badge(tmp_path):
    cells = {"a 0.26": "error", "a 0.26 relax cuda": "compiled", "refused 0.26 relax cuda": "pass"}
    command("export", bare(tmp_path / "run", cells))
    assert "0/1 pass" in (tmp_path / "run/badge.svg").read_text()
