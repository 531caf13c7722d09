"""What a reader learns from the first screen, a search, an operator's row and a cell."""

import shlex

import pytest
from playwright.sync_api import expect

from tests.made import matrix_with
from tests.render.site.reading import columns, names, open_view, operators, row
from tests.render.site.samples import build, case, cells, results

pytestmark = pytest.mark.browser


def every_release():
    """The shape of the published results: both frontends, three targets, and a fork."""
    builds = [build(f"0.{minor}", recorded=True, measured="2026-01-02") for minor in range(7, 28)]
    fork = build("0.21-xtc", recorded=True)
    rows = []
    for number in range(20):
        name = f"conformance/1.24/test_{number:02}"
        rows += cells(name, builds[:13], ["pass"] * 13, frontend="relay")
        rows += cells(name, [*builds[9:], fork], ["pass" if number < 5 else "wrong"] * 13)
        rows += cells(name, builds[-3:], ["compiled"] * 3, target="cuda")
        rows += cells(name, builds[-3:], ["pass"] * 3, target="cuda-sim")
        rows += cells(name.replace("1.24", "1.12"), builds[9:], ["pass"] * 12)
    return matrix_with(results([*builds[:15], fork, *builds[15:]], rows), None)


@pytest.mark.parametrize(("width", "height", "rows"), [(1440, 900, 8), (390, 844, 3), (360, 640, 3)])
def test_the_first_screen_has_the_newest_release_and_rows(visit, width, height, rows):
    page = visit(report=every_release(), viewport={"width": width, "height": height})
    newest = page.get_by_role("columnheader", name="0.27, Relax on CPU")
    expect(newest).to_be_in_viewport(ratio=0.95)
    expect(page.get_by_role("gridcell", name="0.27, Relax on CPU").nth(rows - 1)).to_be_in_viewport(
        ratio=0.95
    )
    assert page.locator("body").inner_text().count("recorded") == 1


def test_forks_are_one_click_away_and_the_charts_follow_the_filters(visit):
    page = visit(report=every_release())
    # No card ran, so CUDA has no rate, and the simulator's is named as such.
    expect(page.locator("#charts [data-lane='relax/cuda']")).to_have_count(0)
    expect(page.locator("#charts [data-lane='relax/cuda-sim']")).to_contain_text("simulated")
    page.get_by_label("Frontend").select_option("relax")
    page.get_by_label("Target").select_option("cpu")
    # An older edition's rate never stands alone beside the headline.
    expect(page.locator("#charts .newest b")).to_have_text(["100%", "25%"])
    page.get_by_label("Suite").select_option("conformance/1.24")
    bars = page.locator("#charts .bar")
    expect(bars).to_have_count(12)
    expect(columns(page).filter(has_text="xtc")).to_have_count(0)
    page.get_by_label("Third-party builds").check()
    expect(columns(page).filter(has_text="xtc")).to_have_count(1)
    expect(bars).to_have_count(13)
    expect(bars.last).to_have_text("25%0.27")
    page.get_by_label("Search").fill("test_0")
    expect(bars.last).to_have_text("50%0.27")
    page.get_by_role("link", name="15 wrong", exact=True).click()
    expect(page.locator("#count")).to_have_text("15 cases")


def operator_report():
    builds = [build(name) for name in ("0.20", "0.23", "0.24", "0.25", "0.26", "0.27")]
    tests = {
        "1.12/test_abs": ("Abs", "pass pass pass pass pass pass"),
        "1.12/test_a": ("ConvTranspose", "pass pass pass pass wrong wrong"),
        "1.24/test_b": ("ConvTranspose", "n/a n/a pass pass pass pass"),
        "1.12/test_conv": ("Conv", "pass pass error pass pass pass"),
        "1.24/test_conv": ("Conv", "n/a n/a pass pass pass pass"),
        "1.12/test_pad": ("Pad", "pass pass pass pass pass pass"),
        "1.24/test_pad": ("Pad", "n/a n/a error error error error"),
    }
    cases = [
        case(f"conformance/{name}", operators=(op,), edition=name[:4]) for name, (op, _) in tests.items()
    ]
    cases += [case(f"bugs/{n}", report=f"https://github.com/apache/tvm/issues/{n}") for n in (17671, 176710)]
    outcomes = [text.split() for _, text in tests.values()] + [
        [{"outcome": "error", "message": "Converting"}] * 6
    ] * 2
    rows = [
        cell for info, found in zip(cases, outcomes, strict=True) for cell in cells(info.id, builds, found)
    ]
    return matrix_with(results(builds, rows, cases), None)


def test_an_operator_says_since_when_it_works_and_where_it_broke(visit):
    page = visit("view=operators", operator_report())
    expect(operators(page)).to_have_text(["Abs", "Conv", "ConvTranspose", "Pad"])
    said = {
        # 0.21 and 0.22 were not measured.
        "Abs": ["Relax: works since 0.23 or earlier"],
        "Conv": ["Relax: works since 0.25", "broke in 0.24, since fixed"],
        "ConvTranspose": ["Relax: 1 of 2 pass", "broke in 0.26: 1 test"],
        # A new test that fails is no break.
        "Pad": ["Relax: 1 of 2 pass"],
    }
    for name, chips in said.items():
        expect(row(page, name).locator(".event")).to_have_text(chips)
    expect(row(page, "Pad").get_by_label("0.24")).to_have_attribute("data-marks", "+")


def test_a_search_finds_operators_reports_and_suites(visit):
    page = visit("view=operators&q=conv", operator_report())
    expect(operators(page)).to_have_text(["Conv", "ConvTranspose"])
    open_view(page, "Matrix")
    expect(names(page).first).to_have_text("conformance/1.12/test_conv")
    expect(page.locator(".answer")).to_contain_text("works since 0.25")
    # Not the cases whose message only says "Converting".
    expect(page.locator("#count")).to_have_text("4 cases")
    for query in ("#17671", "apache/tvm#17671"):
        page.get_by_label("Search").fill(query)
        expect(names(page)).to_have_text(["bugs/17671"])
    page.evaluate("location.hash = 'suite=conformance'")
    expect(page.locator("#count")).to_have_text("7 cases")
    expect(page.get_by_label("Suite")).to_have_value("conformance")
    page.evaluate("location.hash = '17671'")
    expect(names(page)).to_have_text(["bugs/17671"])


def test_a_cell_shows_its_program_and_what_a_rerun_needs(visit):
    builds = [build("0.20", recorded=True), build("0.27", recorded=True)]
    info = case(
        "bugs/a", listing={"relay": "relay.abs(x)", "relax": "R.abs(x)", "inputs": "x = float32[]: 2"}
    )
    page = visit(
        "cell=bugs/a/0.20/relax/cpu",
        matrix_with(results(builds, cells("bugs/a", builds, ["pass"] * 2), [info]), None),
    )
    panel, command = page.locator("#panel"), page.locator(".command pre")
    expect(panel.locator(".program")).to_have_text("R.abs(x)")
    expect(panel).to_contain_text("x = float32[]: 2")
    expect(panel).to_contain_text("No binary of 0.20 is published")
    expect(command).to_have_count(0)
    page.get_by_label("The Python that has TVM 0.20").fill("/it's $&/python")
    assert "0.20=/it's $&/python" in shlex.split(command.text_content())
    panel.get_by_label("0.27, Relax on CPU").click()
    expect(command).to_contain_text("--tvm 0.27 --frontend")


def test_the_cpu_against_cuda_and_a_card_against_the_simulator(visit):
    builds = [build("0.27", gpu="a card")]
    table = {
        "bugs/a": "pass pass pass",
        "bugs/b": "pass wrong wrong",
        "bugs/c": "pass wrong pass",
        "bugs/d": "pass pass not-run",
    }
    rows = [
        cell
        for name, outcomes in table.items()
        for target, outcome in zip(("cpu", "cuda", "cuda-sim"), outcomes.split(), strict=True)
        for cell in cells(name, builds, [outcome], target=target)
    ]
    page = visit(report=matrix_with(results(builds, rows), None))
    expect(page.get_by_role("columnheader", name="Relax on simulated CUDA", exact=True)).to_be_visible()
    expect(page.locator("#lead .broke")).to_have_text(
        ["2 more failing on CUDA", "1 more failing on simulated CUDA"]
    )
    page.locator("#summary").get_by_role("link", name="1 cell").click()
    expect(names(page)).to_have_text(["bugs/c"])
    expect(row(page, "bugs/c").locator("[data-marks=S]")).to_have_count(2)
    page.get_by_role("button", name="Only the CPU passes").click()
    expect(names(page)).to_have_text(["bugs/b", "bugs/c"])
    row(page, "bugs/c").get_by_label("simulated").click()
    expect(page.locator("#panel")).to_contain_text("simulator here, and not on a card")


def test_only_onnx_models_score_an_onnx_operator(visit):
    builds = [build("0.26"), build("0.27")]
    cases = [
        case("bugs/lstm", operators=("LSTM",)),
        case("pytorch/lstm", operators=("LSTM",), kind="torch"),
        case("ops/loop", operators=("Loop",), kind="python"),
    ]
    rows = [
        cell
        for info, outcome in zip(cases, ("unsupported", "pass", "pass"), strict=True)
        for cell in cells(info.id, builds, [outcome] * 2)
    ]
    report = matrix_with(results(builds, rows, cases), None)
    page = visit("view=operators", report)
    expect(operators(page)).to_have_text(["LSTM"])
    expect(row(page, "LSTM").locator(".event")).to_have_text(["Relax: fails"])
    page = visit("view=matrix&q=loop", report)
    expect(names(page)).to_have_text(["ops/loop"])
    expect(page.locator(".answer")).to_have_count(0)
