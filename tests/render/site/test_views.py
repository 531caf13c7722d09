"""The views for Python names, releases, speed and saved files, and what a cell says of its verdict."""

import pytest
from playwright.sync_api import expect

from tests.made import matrix_with
from tests.render.site.reading import names, open_view, row
from tests.render.site.samples import build, case, cells, results
from tests.timings import series, timing
from tvm_matrix.model import Mismatch, SavedFile

pytestmark = pytest.mark.browser
BUILDS = [build("0.26", version="0.26.0"), build("0.27", version="0.27.0")]


def go(page, fragment):
    page.evaluate("fragment => { location.hash = fragment }", fragment)


def test_python_names_and_a_page_for_each_release(visit):
    rows = cells("ops/cast-like", BUILDS, ["pass", {"outcome": "error", "message": "No dtype"}])
    info = case("ops/cast-like", operators=("CastLike",))
    page = visit("q=tvm.arith", matrix_with(results(BUILDS, rows, [info]), None))
    page.get_by_role("link", name="Which releases have tvm.arith?").click()
    expect(row(page, "tvm.arith")).to_contain_text("gone in 0.27")
    expect(row(page, "tvm.arith").get_by_role("gridcell")).to_have_text(["✓"] * 20 + ["✕"])
    page.get_by_label("Search").fill("T.block")
    expect(page.locator("#grid-body .row-head").first).to_contain_text("tvm.script.tir.blockgone in 0.24")
    page.get_by_role("columnheader", name="0.22").click()
    expect(page.locator("#article")).to_contain_text("no verdicts for 0.21 or 0.22")
    expect(page.locator("#article li").first).to_contain_text("tvm.nd")
    page.get_by_role("link", name="moved or renamed").click()
    expect(names(page).filter(has_text="tvm.nd.array")).to_have_count(1)


def test_a_releases_summary_leads_to_its_cells(visit):
    rows = cells("ops/cast-like", BUILDS, ["unsupported", "wrong"]) + cells("ops/add", BUILDS, ["pass"] * 2)
    info = case("ops/cast-like", operators=("CastLike",))
    page = visit("view=releases", matrix_with(results(BUILDS, rows, [info]), None))
    summary = page.locator(".release-summary")
    expect(summary.locator(".verdict")).to_contain_text("and has 1 new silent wrong result.")
    expect(summary.get_by_role("link", name="tvm.arith", exact=True)).to_be_visible()
    summary.get_by_role("link", name="CastLike").click()
    expect(names(page)).to_have_text(["ops/cast-like"])
    page.get_by_role("button", name="Chosen cases").click()
    expect(names(page)).to_have_count(2)


def timed(*latencies, **fields):
    return {"outcome": "pass", "timing": timing(*latencies, **fields)}


def test_two_machines_share_a_chart_as_multiples_of_onnxruntime(visit):
    fast, slow = timed(30, onnxruntime=series(10)), timed(600, onnxruntime=series(20), machine="two")
    page = visit(
        "view=speed", matrix_with(results(BUILDS, cells("networks/moved", BUILDS, [fast, slow])), None)
    )
    expect(page.locator("svg.speed .series text")).to_have_text(["30×", "3.0×"])
    expect(page.locator(".changes .event")).to_have_count(0)
    go(page, "view=speed&measure=latency_ms")
    expect(page.locator("svg.speed")).to_have_count(2)


def test_no_label_is_cut_by_the_edge_of_a_chart_of_every_release(visit):
    builds = [build(f"0.{minor}") for minor in range(6, 28)]
    rows = cells("networks/all", builds, [timed(1000)] * len(builds))
    chart = visit("view=speed", matrix_with(results(builds, rows), None)).locator("svg.speed")
    expect(chart.locator(".axis text").last).to_have_text("0.27")
    edges = "texts => texts.map(text => text.getBBox()).flatMap(box => [box.x, box.x + box.width])"
    found = chart.locator("text").evaluate_all(edges)
    assert 0 <= min(found) < max(found) <= chart.evaluate("svg => svg.viewBox.baseVal.width")


def test_a_change_of_speed_names_what_else_differs_between_the_builds(visit):
    builds = [
        build("0.26", onnx="1.12.0", llvm="14.0.6", cuda_compiler="nvcc 12.1"),
        build("0.27", onnx="1.16.2", llvm="14", cuda_compiler="nvcc 12.4"),
    ]
    rows = cells("networks/slower", builds, [timed(10, 10.1, 10.2), timed(100, 101, 102)])
    page = visit("view=speed", matrix_with(results(builds, rows), None))
    said = "Relax 0.27 runs 10 times slower than Relax 0.26. The builds also differ in onnx."
    expect(page.locator(".changes .event")).to_have_text([said])


def test_speed_saved_files_and_the_kind_of_a_mismatch(visit):
    mismatch = Mismatch(output=0, summary="", expected="1", actual="1.1", aspect="rounding")
    rows = [
        *cells("networks/slower", BUILDS, [timed(10, 10.1, 10.2), timed(100, 101, 102)]),
        *cells("networks/noisy", BUILDS, [timed(8, 10, 14), timed(9, 11, 15)]),
        *cells("networks/moved", BUILDS, [timed(10, 10.1, 10.2), timed(100, 101, 102, machine="two")]),
        *cells("saved/write", BUILDS, ["pass", "pass"]),
        *cells("saved/read", BUILDS, ["pass", "crash"]),
        *cells("ops/near", BUILDS, ["pass", {"outcome": "wrong", "mismatch": mismatch}]),
    ]
    saved = [
        case("saved/write", saved=SavedFile(form="json")),
        case("saved/read", saved=SavedFile(form="json", writer="0.26", frontend="relax")),
    ]
    page = visit("view=speed", matrix_with(results(BUILDS, rows, saved), None))
    # Neither noise nor another machine is a change, and two machines never share a chart.
    expect(page.locator(".changes .event")).to_have_text(["Relax 0.27 runs 10 times slower than Relax 0.26"])
    expect(page.locator("figcaption", has_text="networks/moved")).to_have_count(2)
    page.locator("figure", has_text="networks/slower").get_by_label("0.27").locator("circle").click()
    expect(page.locator("#panel")).to_contain_text("latency 101 ms ±1%")
    expect(page.locator("#panel .command")).to_contain_text("--time")
    go(page, "cell=ops/near/0.27/relax/cpu")
    expect(page.locator("#panel .facts")).to_contain_text("off by little more than rounding")
    page.get_by_label("Close").click()
    open_view(page, "Saved files")
    written_by = page.locator(".saved tr", has=page.get_by_role("rowheader", name="0.26 Relax"))
    expect(written_by.locator(".cell")).to_have_text(list("✓✓↯"))
