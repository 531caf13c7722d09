"""The page as a reader uses it, in Chromium."""

import shlex

import pytest
from playwright.sync_api import expect

from tests.made import matrix_with
from tests.render.site.reading import names, open_view, operators, row
from tests.render.site.samples import build, case, cells, results
from tests.support import RELAX_BUILD, read_cells, tvm_matrix
from tvm_matrix.model import CellKey, Criterion, Mismatch, Observation, Raised, Record, Results
from tvm_matrix.results.opening import open_matrix

pytestmark = pytest.mark.browser
VIEWS = (
    "Matrix",
    "Operators",
    "Releases",
    "Python names",
    "Failures by cause",
    "Messages",
    "Relay against Relax",
    "CPU against CUDA",
    "Speed",
    "Saved files",
    "Builds",
)


def long_report():
    builds = [build(f"0.{minor}") for minor in range(3, 28)]
    rows = [
        cell
        for number in range(300)
        for cell in cells(f"ops/c{number:03}", builds, [{"outcome": "pass", "note": f"note {number}"}] * 25)
    ]
    return matrix_with(results(builds, rows), None)


def test_the_first_screen_says_what_works_where(visit):
    page = visit()
    expect(page.locator(".headline")).to_contain_text("0.27 passes 3 of 4 cases in bugs with Relax on CPU")
    expect(page.locator("#totals")).to_contain_text("6 cells not-run")
    expect(page.locator("#totals")).to_contain_text("1 cell broken")
    expect(page.locator("#summary")).to_contain_text("Give a Dockerfile in matrix.toml.")
    expect(page.locator("#grid-head .column")).to_have_text(
        ["0.19-xtcthird-party", "0.19-xtcthird-party", "0.24not-run", "0.25", "0.26", "0.27", "0.27"]
    )
    expect(row(page, "bugs/sign").locator(".cell")).to_have_text(list("✓✓?✓≠≠○"))
    expect(row(page, "bugs/sign")).to_contain_text("Relax: first failed in 0.26")
    expect(row(page, "bugs/argmax").locator("[data-marks]")).to_have_attribute("data-marks", "†~")
    page.get_by_role("link", name="1 fixed").first.click()
    expect(names(page)).to_have_text(["bugs/min"])
    expect(page.locator(".column.earlier")).to_have_text("0.25")
    assert page.locator("body").inner_text().count("recorded") == 1


def test_filters_combine_and_survive_in_the_address(visit):
    page = visit()
    page.get_by_label("Changed only").check()
    expect(names(page)).to_have_text(["bugs/argmax", "bugs/min", "bugs/sign"])
    page.get_by_label("Third-party builds").uncheck()
    expect(names(page)).to_have_text(["bugs/min", "bugs/sign"])
    page.get_by_label("Outcome").select_option("wrong")
    page.reload()
    expect(names(page)).to_have_text(["bugs/sign"])
    page.go_back()
    expect(names(page)).to_have_text(["bugs/min", "bugs/sign"])
    page.get_by_role("link", name="Clear filters").click()
    page.get_by_label("Search").fill("SCALARS conv")
    expect(names(page)).to_have_text(["models/net", "bugs/min"])
    page.get_by_label("Suite").select_option("models")
    expect(names(page)).to_have_text(["models/net"])
    page.get_by_label("Target").select_option("cuda")
    expect(page.locator("#empty")).to_have_text("Nothing matches these filters.")
    page.get_by_role("link", name="Clear filters").click()
    page.get_by_label("Frontend").select_option("relay")
    expect(page.locator("#grid-head .column")).to_have_count(1)
    expect(row(page, "bugs/add").locator(".cell")).to_have_text("✓pass")


def test_a_cell_has_all_that_is_known_of_it(visit):
    page = visit()
    row(page, "bugs/min").get_by_label("0.26, Relax on CPU").click()
    assert page.url.endswith("#cell=bugs/min/0.26/relax/cpu")
    page.reload()
    panel = page.locator("#panel")
    for text in (
        "error at import",
        "Only scalars convert.",
        "This is the failure that the report describes.",
        "/envs/0.26/tvm/ops.py",
        "object at 0x7f0026 last line",
        "--tvm '0.26=/my envs/bin/python' --frontend relax --target cpu",
        "import 2.0 ms · compile 1.50 s",
        "Times of unoptimised builds do not compare",
        "19.1",
    ):
        expect(panel).to_contain_text(text)
    expect(panel.get_by_role("link", name="apache/tvm#20117")).to_be_visible()
    for key, texts in {
        "bugs/sign/0.27/relax/cpu": [
            "[nan]",
            "[0.0]",
            "not in the way that the report",
            "The oracles differ.",
        ],
        "bugs/argmax/0.19-xtc/relax/cpu": ["third-party", "LLVM is too new", "Flaky"],
        "bugs/add/0.24/relax/cpu": ["Give a Dockerfile"],
        "conformance/1.24/test_add+const/0.25/relax/cpu": ["Recorded on 2026-01-02"],
        "bugs/gone/0.25/relax/cpu": ["No such cell"],
    }.items():
        page.evaluate("key => { location.hash = `cell=${key}` }", key)
        for text in texts:
            expect(panel).to_contain_text(text)


def test_any_two_messages_stand_side_by_side(visit):
    page = visit("view=messages")
    expect(row(page, "bugs/min").locator(".cell")).to_have_text(list("✓✓?31✓○"))
    row(page, "bugs/min").get_by_label("0.25").click()
    page.get_by_label("Compare with").select_option("bugs/min/0.26/relax/cpu")
    expect(page.locator("[data-criterion=place] .event")).to_have_text("gained")
    expect(page.locator("[data-criterion=readable] .event")).to_have_text("lost")
    # Folders, addresses and colours are no difference.
    expect(page.locator(".logs mark")).to_have_text(["TypeError: Said by 0.25", "TypeError: Said by 0.26"])
    page.get_by_role("link", name="Open this cell").first.click()
    page.get_by_role("button", name="Compare with any cell").click()
    row(page, "models/net").get_by_label("0.26").click()
    expect(page.locator("#panel .pair h3")).to_have_text(["bugs/min", "models/net"])


def test_operators_frontends_and_causes(visit):
    page = visit("view=operators")
    # The model that fails is not held against Add.
    expect(operators(page)).to_have_text(["Add", "Min", "Sign"])
    expect(row(page, "Add").first.get_by_label("0.26")).to_have_text("✓2")
    expect(row(page, "Add").first.get_by_label("CUDA")).to_have_text("○")
    row(page, "Min").get_by_label("0 of 1 pass").first.click()
    expect(names(page)).to_have_text(["bugs/min"])
    page.get_by_role("link", name="Clear filters").click()

    open_view(page, "Relay against Relax")
    expect(page.locator(".sides b")).to_have_text(["1", "0", "0", "4", "1"])
    page.get_by_label("relax build").select_option("0.25")
    page.get_by_role("button", name="Only Relay passes").click()
    expect(names(page)).to_have_text(["bugs/min", "models/net"])

    open_view(page, "Failures by cause")
    expect(page.locator("#count")).to_have_text("3 causes")
    first = page.locator("#grid-body .line", has_text="Only scalars convert")
    expect(first.locator(".cell")).to_have_text(["0", "✕1", "?", "✕2", "✕2", "0", "○"])
    first.locator(".row-head").click()
    expect(names(page)).to_have_text(["bugs/min", "models/net"])


def test_the_keyboard_reaches_every_cell_of_a_long_table(visit):
    page = visit(report=long_report())
    for key in ("/", "c", "Enter", "Control+End", "End", "ArrowUp", "ArrowLeft"):
        page.keyboard.press(key)
    focused = page.locator(".cell:focus")
    expect(focused).to_be_in_viewport(ratio=0.99)
    head = page.locator("#grid-head .column", has_text="0.26")
    expect(head).to_be_in_viewport(ratio=0.99)
    assert head.bounding_box()["x"] == pytest.approx(focused.bounding_box()["x"], abs=1)
    assert page.locator("#grid-body .line").count() < 50
    page.keyboard.press("Enter")
    expect(page.locator("#panel")).to_contain_text("note 298")
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(focused).to_have_attribute("href", "#q=c&cell=ops/c298/0.26/relax/cpu")


@pytest.mark.parametrize("most_in_one_file", [1, 0])
def test_captured_text_stays_text(visit, monkeypatch, most_in_one_file):
    monkeypatch.setattr("tvm_matrix.render.site.MAX_CELLS_IN_ONE_FILE", most_in_one_file)
    text = '</script></noscript></title><!--<img src=x><b id="made">\' &amp; \u2028 {{ 7 * 7 }}'
    builds = [build("0.27", origin=text, detail=text, measured=text, status="broken", location=text)]
    fields = {
        **dict.fromkeys(("message", "caveat", "note", "signature"), text),
        "outcome": "error",
        "grade": 1,
        "criteria": [Criterion(name="kind", met=True, evidence=text)],
        "mismatch": Mismatch(output=0, summary=text, expected=text, actual=text),
        "seconds": {"run": float("nan")},
    }
    info = case(
        text,
        title=text,
        operators=(text,),
        edition=text,
        report="javascript:void 0",
        listing={"onnx": text, "inputs": text},
    )
    seen = {
        CellKey(text, "0.27", "relax", "cpu"): Observation(
            ending="raised", raised=Raised(type="E", text=text)
        )
    }
    report = matrix_with(results(builds, cells(text, builds, [fields]), [info]), Record({}, {}, {}, seen))
    page = visit(report=report)
    page.locator("a.cell").click()
    assert page.locator(".essential").text_content() == text
    markup = "img, #made, a[href^=javascript]"
    expect(page.locator(markup)).to_have_count(0)
    page.get_by_label("Close").click()
    for view in VIEWS:
        open_view(page, view)
        expect(page.locator(markup)).to_have_count(0)
    expect(visit(report=report, java_script_enabled=False).locator(markup)).to_have_count(0)


@pytest.mark.parametrize("count", [0, 1])
def test_bare_results_render(visit, count):
    cell = {"case": "bugs/a", "build": "0.26", "frontend": "relax", "target": "cpu", "outcome": "error"}
    bare = Results(
        format=1,
        builds=[{"id": "0.26", "version": "0.26.0", "backend": "local"}] * count,
        cases=[{"id": "bugs/a", "suite": "bugs"}] * count,
        cells=[{**cell, "stage": "import", "grade": 1}] * count,
    )
    page = visit("view=nonsense&suite=%&cell=bugs/a/0.26/relax/cpu", matrix_with(bare, None))
    expect(page.locator("#panel")).to_contain_text("without this cell's log" if count else "No such cell")
    page.get_by_label("Close").click()
    page.get_by_role("link", name="Clear filters").click()
    expect(names(page)).to_have_count(count)
    for view in VIEWS:
        open_view(page, view)
    expect(page.locator("#builds .card")).to_have_count(count)


def test_summary_and_matrix_read_without_javascript(visit):
    page = visit(java_script_enabled=False)
    rate = page.locator(".scores[data-scope=bugs] [data-lane='relax/cpu'] [data-build='0.26']")
    expect(rate).to_have_text("0.26 50% (2/4)")
    expect(rate).to_be_visible()
    line = page.locator(".plain tr", has_text="bugs/min")
    expect(line.locator("[data-outcome]")).to_have_text(
        ["pass", "pass", "not-run", "error", "error", "pass", "compiled"]
    )
    expect(line).to_contain_text("fixed in 0.27")


def test_it_fits_a_phone_and_follows_the_colour_scheme(visit):
    page = visit(viewport={"width": 360, "height": 740}, color_scheme="dark")
    for view in VIEWS:
        open_view(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 24)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


@pytest.mark.tvm
def test_the_rerun_command_of_a_real_cell_gives_that_cell(visit, tmp_path):
    key = ("bugs/maxpool-indices-output", RELAX_BUILD, "relax", "cpu")
    run = tmp_path / "run"
    tvm_matrix("run", "-k", key[0], "--tvm", key[1], "--target", "cpu", "--backend", "local", "--out", run)
    page = visit(f"cell={'/'.join(key)}", open_matrix(run))
    expect(page.locator("#panel")).to_contain_text("Traceback")
    program, *arguments = shlex.split(page.locator(".command pre").text_content())
    assert program == "tvm-matrix"
    tvm_matrix(*arguments, cwd=tmp_path)
    rerun = read_cells(tmp_path / "reports" / "rerun")
    assert list(rerun) == [key]
    assert rerun[key]["message"] == page.locator(".essential").text_content()
