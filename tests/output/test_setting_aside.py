"""No command destroys a finished run, or a page that it did not write."""

from tests import made
from tests.support import write_case
from tvm_matrix.output.report import write_report
from tvm_matrix.results.opening import load_report, report_of

RUN = {"s/a 0.25": "pass", "s/a 0.26": "wrong"}
THEIRS = "<title>Our tvm-matrix results</title>"


def write(folder, cells):
    write_report(folder, report_of(made.record(cells)))


def cases_in(folder):
    return [case.id for case in load_report(folder).results.cases]


def test_a_try_sets_a_run_aside_and_replaces_another_try(tmp_path, caplog):
    write(tmp_path, RUN)
    page = (tmp_path / "index.html").read_bytes()
    for name in ("try/one", "try/two"):
        write(tmp_path, {f"{name} 0.27": "pass"})
    assert (cases_in(tmp_path), cases_in(tmp_path / "earlier-run")) == (["try/two"], ["s/a"])
    assert (tmp_path / "earlier-run" / "index.html").read_bytes() == page
    assert caplog.messages == [f"{tmp_path} held a finished run, which is now in {tmp_path / 'earlier-run'}"]
    write(tmp_path, {"s/b 0.27": "pass"})
    write(tmp_path, {"try/one 0.27": "pass"})
    assert (cases_in(tmp_path / "earlier-run"), cases_in(tmp_path / "earlier-run-2")) == (["s/a"], ["s/b"])


def test_a_plan_sets_a_run_aside_and_replaces_another_plan(tmp_path, own_folder):
    write_case(tmp_path / "own" / "a", 'title = "t"\nfrontends = ["relax"]', script_py="")
    write(tmp_path / "reports" / "plan", RUN)
    for _ in range(2):
        made.command("plan", "--tvm=0.27", "--cases=own", "--suite=own")
    (aside,) = tmp_path.glob("reports/plan/earlier-run*")
    assert cases_in(aside) == ["s/a"]


def test_somebody_elses_page_is_set_aside_once(tmp_path, caplog):
    run, site = made.saved(tmp_path / "run", RUN), tmp_path / "site"
    folders = [run, tmp_path / "notes", site, site / "history", site / "gate"]
    for folder in folders:
        folder.mkdir(exist_ok=True)
        (folder / "index.html").write_text(THEIRS)
    for _ in range(2):
        made.command("report", run)
        made.command("compare", "0.25", "0.26", "--results", run, "--out", tmp_path / "notes")
        made.command("publish", run, "--site", site, "--name", "a")
    kept = [*tmp_path.rglob("index.earlier*"), *site.glob("gate.earlier*/index.html")]
    assert [path.read_text() for path in kept] == [THEIRS] * len(folders)
    assert len(caplog.messages) == len(folders)
