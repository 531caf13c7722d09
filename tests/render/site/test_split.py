"""A large site, which keeps its data in files beside the page."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import settle
from tests.made import command, matrix_with, record, saved, written
from tests.render.site.reading import names
from tests.render.site.samples import build, case, cells, results, sample_report
from tests.timings import timing
from tvm_matrix.model import SavedFile
from tvm_matrix.output.report import update_report, write_site
from tvm_matrix.render import site
from tvm_matrix.render.site.parts import PARTS_FOLDER

ADDRESSES = """
    view=matrix score=ops builds=all suite=ops suite=* suite=conformance suite=conformance/1.24+const
    suite=nonsense q=scalars suite=ops&q=sign suite=ops&cause=aaa changed=1 outcome=failure
    view=operators view=operators&suite=bugs view=releases view=releases&build=0.26 view=names view=failures
    view=messages view=frontends view=targets view=speed view=saved view=builds
    cell=bugs/min/0.26/relax/cpu cell=bugs/min/0.25/relax/cpu&versus=ops/c001/0.27/relax/cpu
    view=builds&cell=elsewhere/0.27/relax/cpu cell=bugs/gone/0.27/relax/cpu
""".split()  # noqa: SIM905
# The browser adds attributes in no fixed order, so each element's are sorted.
CONTENT = """() => all(":is(header, main, #panel) :not(#controls > div:empty)").map((one) => [
    one.localName,
    ...[...one.attributes].map(({ name, value }) => `${name}=${value}`).sort(),
    ...[...one.childNodes].map((node) => node.nodeValue).filter(Boolean),
].join(" "))"""


@pytest.fixture
def split(monkeypatch):
    monkeypatch.setattr(site, "MAX_CELLS_IN_ONE_FILE", 0)


def many_suites():
    """The sample, with a long suite, timings, saved files, and cases that only a hidden build ran."""
    sample = sample_report()
    known = sample.verdicts.results()
    fork, pair = [build("0.27-xtc")], known.builds[-2:]
    rows = [
        *known.cells,
        *(
            cell
            for n in range(300)
            for cell in cells(f"ops/c{n:03}", pair, ["pass", "pass" if n % 7 else "wrong"])
        ),
        *cells("ops/only-the-fork", fork, ["pass"]),
        *cells("ops/only-the-fork", fork, ["not-run"], target="cuda"),
        *cells("elsewhere", pair, ["pass", "crash"]),
        *cells("timed/net", pair, [{"outcome": "pass", "timing": timing(ms)} for ms in (10, 100)]),
        *cells("saved/write", pair, ["pass", "pass"]),
        *cells("saved/read", pair, ["pass", "crash"]),
    ]
    cases = [
        *known.cases,
        case("elsewhere").model_copy(update={"suite": "timed"}),
        case("saved/write", saved=SavedFile(form="json")),
        case("saved/read", saved=SavedFile(form="json", writer="0.26", frontend="relax")),
    ]
    return matrix_with(results([*known.builds, *fork], rows, cases))


def files(folder, pattern="*"):
    return sorted((folder / PARTS_FOLDER).glob(pattern))


def suites_loaded(page):
    return page.evaluate("SUITES.filter(isLoaded).map(({ name }) => name)")


@pytest.mark.browser
def test_every_view_shows_what_the_one_file_shows(visit, monkeypatch, tmp_path):
    def contents(page):
        for address in ADDRESSES:
            # Each address is opened anew, so that it must load all that it needs itself.
            page.goto("about:blank")
            page.goto(f"{(tmp_path / 'index.html').as_uri()}#{address}")
            if "cell=" in address:
                page.wait_for_selector("#panel[open]")
            settle(page)
            yield page.evaluate(CONTENT)

    report = many_suites()
    whole = list(contents(visit(report=report)))
    assert not files(tmp_path)
    monkeypatch.setattr(site, "MAX_CELLS_IN_ONE_FILE", len(report.verdicts) - 1)
    for address, expected, found in zip(ADDRESSES, whole, contents(visit(report=report)), strict=True):
        assert found == expected, address
    assert files(tmp_path)


@pytest.mark.browser
def test_a_suite_is_loaded_when_its_rows_are_reached(visit, split):
    page = visit(report=many_suites())
    settle(page)
    expect(page.locator("#count")).to_have_text("310 cases")
    assert "saved" not in suites_loaded(page)
    for key in ("/", "Enter", "Control+End"):
        page.keyboard.press(key)
    expect(page.locator(".row-head:focus > b")).to_have_text("saved/write")
    page = visit("suite=saved", many_suites())
    expect(names(page)).to_have_text(["saved/read", "saved/write"])
    assert suites_loaded(page) == ["saved"]


@pytest.mark.browser
def test_the_page_says_that_it_is_loading_and_names_a_missing_file(browser, split, tmp_path):
    written(write_site, tmp_path, many_suites())
    [bugs], [chunk] = files(tmp_path, "suite-0.*"), files(tmp_path, "chunk-0.*")
    bugs.unlink()
    chunk.write_text(chunk.read_text()[:100])
    with browser.new_context() as context:
        page, held = context.new_page(), []
        page.route("**/suite-0.*", lambda route: held.append(route))
        page.goto((tmp_path / "index.html").as_uri(), wait_until="commit")
        expect(page.locator("#loading")).to_have_text("Loading…")
        expect(page.locator(".row-head").first).to_have_text("bugsLoading…")
        page.unroute_all()
        missing = f"{PARTS_FOLDER}/{bugs.name} is missing or damaged"
        expect(page.locator("#controls")).to_contain_text(missing)
        expect(page.locator("#loading")).to_be_empty()
        page.locator(".row-head").first.click()
        expect(page.locator("#article")).to_contain_text(missing)
        page.evaluate("location.hash = 'suite=ops&cell=ops/c000/0.27/relax/cpu'")
        expect(page.locator("#panel")).to_contain_text(f"{chunk.name} is missing or damaged")


def test_no_file_of_an_earlier_site_stays(split, monkeypatch, tmp_path):
    update_report(tmp_path, record({"s/a 0.26": "pass"}), [])
    first = files(tmp_path)
    first[0].unlink()
    update_report(tmp_path, record({"s/a 0.26": "pass"}), [])
    assert files(tmp_path) == first
    mine = tmp_path / PARTS_FOLDER / "mine.js"
    mine.write_text("mine")
    monkeypatch.setattr(site, "MAX_CELLS_IN_ONE_FILE", 1)
    command("report", tmp_path)
    assert files(tmp_path) == [mine]


def test_a_published_site_has_only_the_files_that_its_pages_name(split, tmp_path):
    public = tmp_path / "public"
    for number, outcome in enumerate(("pass", "error")):
        run = saved(tmp_path / outcome, {"s/a 0.26": outcome})
        command("publish", run, "--site", public, "--name", f"n{number}", "--keep", 1)
    assert not (public / "history" / "n0").exists()
    for folder in (public, public / "history" / "n1"):
        page = (folder / "index.html").read_text()
        assert 0 < len(files(folder)) == page.count(f'"{PARTS_FOLDER}/')
        assert all(file.name in page for file in files(folder))
