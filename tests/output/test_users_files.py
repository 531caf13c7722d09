"""No command overwrites or deletes a file that tvm-matrix did not write, or leaves one of an earlier run."""

import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import made
from tests.made import command, saved
from tests.store.test_stored_results import FORMAT_1
from tests.support import RELAX_BUILD, write_case
from tests.triage.models import write_model
from tvm_matrix import load
from tvm_matrix.output.report import write_report
from tvm_matrix.results.matrix import matrix_of
from tvm_matrix.store.output_folder import LIST_FILE, writing_to

RUN = {"s/a 0.25": "pass", "s/a 0.26": "wrong"}
COMMANDS = {
    "merge": "merge {run} --out {out}",
    "plan": "plan --tvm=0.27 --cases={own} --suite=own --out {out}",
    "compare": "compare 0.25 0.26 --results {run} --out {out}",
    "check": "check {run} --baseline {run} --out {out}",
    "export": "export {run} --out {out}",
    "publish": "publish {run} --name one --site {out}",
    "accept": "accept {run} --baseline {out}",
    "archive": "archive {run} --into {out}",
}


def write(folder, cells, purpose="run"):
    write_report(folder, matrix_of(made.record(cells)), purpose)


def cases_in(folder):
    return [case.id for case in load(folder).cases]


def names_in(folder):
    found = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name for name in found if not name.endswith(".lock")}


def contents(folder):
    return {(folder / name).read_bytes() for name in names_in(folder)}


def without_lists(folder):
    """Makes the folder look as an earlier release left it."""
    for path in folder.rglob(LIST_FILE):
        path.unlink()


@pytest.fixture
def call(tmp_path, own_folder):
    run = saved(tmp_path / "run", RUN)
    write_case(tmp_path / "own" / "a", 'title = "t"\nfrontends = ["relax"]', script_py="")

    def call(name, out, status=0):
        return command(*COMMANDS[name].format(run=run, own=tmp_path / "own", out=out).split(), status=status)

    return call


@pytest.mark.parametrize("name", COMMANDS)
def test_a_users_file_under_any_name_that_a_command_writes_is_kept(tmp_path, call, name):
    call(name, tmp_path / "first")
    for index, file in enumerate(sorted(names_in(tmp_path / "first") | {".lock", "badges/mine.svg"})):
        out = tmp_path / f"out{index}"
        (out / file).parent.mkdir(parents=True)
        (out / file).write_text("MINE")
        for _ in range(2):
            # A command that would have to read the file refuses it.
            call(name, out, status=None)
            assert [path.read_bytes() for path in out.rglob("*") if path.is_file()].count(b"MINE") == 1, file


@pytest.mark.parametrize("name", COMMANDS)
def test_a_repeated_command_sets_none_of_its_own_files_aside(tmp_path, call, name):
    call(name, tmp_path / "out")
    names = names_in(tmp_path / "out")
    call(name, tmp_path / "out")
    assert names_in(tmp_path / "out") == names


def test_a_file_of_ours_that_the_user_edited_is_theirs(tmp_path, call):
    call("compare", tmp_path / "out")
    (tmp_path / "out" / "summary.md").write_text("Edited for the announcement.")
    assert "summary.earlier.md" in call("compare", tmp_path / "out")
    assert (tmp_path / "out" / "summary.earlier.md").read_text() == "Edited for the announcement."


def test_results_that_replace_others_say_so_and_leave_none_of_their_files(tmp_path, call):
    out = tmp_path / "out"
    write(out, {"s/b 0.24": "pass"})
    command("export", out)
    assert f"Replacing the earlier results in {out}." in call("merge", out)
    assert names_in(out) == {LIST_FILE, "index.html", "results.json", "observations.jsonl.zst"}
    assert not (out / "badges").exists()


def test_a_folder_of_an_earlier_release_is_set_aside_whole(tmp_path, call):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    command("export", out)
    without_lists(out)
    (out / "mine.txt").write_text("MINE")
    before, cases = contents(out), cases_in(out)
    assert "earlier-run" in call("merge", out)
    assert before < contents(out)
    assert cases_in(out / "earlier-run") == cases
    assert not (out / "cells.csv").exists()
    assert (out / "mine.txt").exists()


def test_a_baseline_of_an_earlier_release_is_extended_in_place(tmp_path, call):
    command("accept", saved(tmp_path / "old", {"s/b 0.24": "pass"}), "--baseline", tmp_path / "out")
    without_lists(tmp_path / "out")
    call("accept", tmp_path / "out")
    assert names_in(tmp_path / "out") == {LIST_FILE, "results.json", "observations.jsonl.zst"}
    assert cases_in(tmp_path / "out") == ["s/a", "s/b"]


def test_a_try_or_a_plan_sets_a_run_aside_and_replaces_its_like(tmp_path, call):
    out = tmp_path / "out"
    write(out, RUN)
    for name in ("try/one", "try/two"):
        write(out, {f"{name} 0.27": "pass"}, "try")
    assert (cases_in(out), cases_in(out / "earlier-run")) == (["try/two"], ["s/a"])
    write(out, {"s/b 0.27": "pass"})
    for _ in range(2):
        call("plan", out)
    assert [cases_in(aside) for aside in sorted(out.glob("earlier-run*"))] == [["s/a"], ["s/b"]]


def test_a_run_does_not_replace_a_baseline(tmp_path, call):
    command("accept", saved(tmp_path / "old", {"s/b 0.24": "pass"}), "--baseline", tmp_path / "out")
    call("merge", tmp_path / "out")
    assert cases_in(tmp_path / "out" / "earlier-run") == ["s/b"]


@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_loses_a_cell_of_an_archive(tmp_path, call, name):
    archive = tmp_path / "archive"
    command("archive", saved(tmp_path / "old", {"s/b 0.24": "pass"}), "--into", archive)
    call(name, archive, status=0 if name in ("export", "accept", "archive") else 2)
    call("archive", archive)
    assert cases_in(archive) == ["s/a", "s/b"]


def test_parts_that_an_earlier_release_hid_under_a_run_come_back(tmp_path, call):
    archive = tmp_path / "archive"
    command("archive", saved(tmp_path / "old", {"s/b 0.24": "pass"}), "--into", archive)
    shutil.copy(saved(tmp_path / "hiding", {"s/c 0.23": "pass"}) / "observations.jsonl.zst", archive)
    call("archive", archive)
    assert cases_in(archive) == ["s/a", "s/b", "s/c"]


def test_a_list_cannot_lead_out_of_its_folder(tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    with writing_to(outside, "run") as folder:
        folder.write_text("file", "MINE")
    entry = json.loads((outside / LIST_FILE).read_text())["files"]["file"]
    out.mkdir()
    (out / "link").symlink_to(outside)
    names = "../outside/file", str(outside / "file"), "link/file"
    (out / LIST_FILE).write_text(json.dumps({"format": 1, "files": dict.fromkeys(names, entry)}))
    write(out, RUN)
    assert (outside / "file").read_text() == "MINE"


@given(st.lists(st.tuples(st.sampled_from(["user", "write", "clear"]), st.sampled_from(["a", "b/c", "b"]))))
def test_whatever_the_order_of_writes_no_file_of_the_user_is_lost(tmp_path_factory, steps):
    out, theirs = tmp_path_factory.mktemp("out"), {}
    for number, (who, name) in enumerate(steps):
        if who == "user" and not (out / name).is_dir() and not (out / name).parent.is_file():
            (out / name).parent.mkdir(exist_ok=True)
            theirs.pop((out / name).read_bytes() if (out / name).exists() else None, None)
            (out / name).write_text(str(number))
            theirs[str(number).encode()] = name
        elif who != "user":
            with writing_to(out, "run") as folder:
                folder.write_text(name, "ours") if who == "write" else folder.remove_earlier(["run"])
        assert theirs.keys() <= contents(out)


def test_the_site_keeps_within_its_budget(tmp_path):
    site = tmp_path / "site"
    for night in range(6):
        # A case's id that does not compress makes each run's pages about a megabyte.
        run = saved(tmp_path / "run", {f"s/{os.urandom(150_000).hex()} 0.26": "pass"})
        text = command("publish", run, "--site", site, "--name", f"n{night}", "--max-mb", 5)
        assert sum(path.stat().st_size for path in site.rglob("*")) < 5e6
        if night == 0:
            (site / "history" / "n0" / "mine.txt").write_text("MINE")
    assert "to keep the site under 5 MB" in text
    assert (site / "history" / "n5" / "index.html").exists()
    assert names_in(site / "history" / "n0") == {"mine.txt"}
    assert len(json.loads((site / "history" / "runs.json").read_text())["runs"]) == 6


def test_old_runs_of_an_earlier_release_stay_on_the_site(tmp_path, call):
    site = tmp_path / "site"
    call("publish", site)
    without_lists(site)
    before = contents(site / "history" / "one")
    assert "Delete it by hand" in command("publish", tmp_path / "run", "--site", site, "--keep", 1)
    assert contents(site / "history" / "one") == before


def test_a_check_that_stops_leaves_no_earlier_verdict(tmp_path, call):
    call("check", tmp_path / "gate")
    command(
        "check", tmp_path / "nowhere", "--baseline", tmp_path / "run", "--out", tmp_path / "gate", status=2
    )
    assert not names_in(tmp_path / "gate")


@pytest.mark.tvm
def test_try_keeps_the_users_files_and_its_own_inputs_and_leaves_no_earlier_answer(tmp_path):
    def try_(*files):
        options = "--tvm", RELAX_BUILD, "--target=cpu", "--backend=local", "--budget=0", "--out", out
        return command("try", *files, *options)

    out = tmp_path / "out"
    out.mkdir()
    mine = ["comment.md", "reproduce_relax.py", "workaround_by_hand.onnx"]
    for name in mine:
        (out / name).write_text(f"MINE {name}")
    model = write_model(tmp_path, "(float[2,3,3] x) => (float[2] y) { y = Det(x) }")
    script = tmp_path / "script.py"
    script.write_text("import tvm\nassert tvm.__version__\n")
    try_(model, script)
    assert (out / "try").is_dir()
    try_(model)
    assert not (out / "try").exists()
    try_(out / "reproduce_relax.py")
    assert "import tvm" in (out / "reproduce_relax.py").read_text()
    assert {f"MINE {name}".encode() for name in mine} <= contents(out)
