import pytest

from tests.made import build, command, compared, record, saved
from tests.timings import timed
from tvm_matrix.comparing.speed import compare_speeds
from tvm_matrix.results.matrix import matrix_of
from tvm_matrix.results.overlay import Layer, overlay

pytestmark = pytest.mark.usefixtures("own_folder")


def gate(tmp_path, before, after, *options, status):
    baseline, run = (
        saved(tmp_path / "old", {"s/a 0.27": before}),
        saved(tmp_path / "new", {"s/a 0.27": after}),
    )
    command("accept", baseline, "--baseline", tmp_path / "accepted")
    return command("check", run, "--baseline", tmp_path / "accepted", "--reruns", 0, *options, status=status)


def test_the_notes_name_what_became_slower(tmp_path):
    cells = {"s/a 0.26": timed(10), "s/a 0.27": timed(30), "s/b 0.26": timed(10), "s/b 0.27": timed(10.5)}
    folder = saved(tmp_path / "run", cells)
    command("compare", "0.26", "0.27", "--results", folder, "--out", tmp_path / "notes", "--reruns", 0)
    for name in ("notes.md", "index.html"):
        text = (tmp_path / "notes" / name).read_text()
        assert "runs 3.0 times slower (10 ms to 30 ms)" in text
        assert "Of 2 timed cells, 1 slower beyond the noise." in text


def test_simulated_cells_and_wrong_answers_have_no_speed():
    cells = {
        "s/a 0.25 relax cuda-sim": timed(1),
        "s/a 0.26 relax cuda-sim": timed(9),
        "s/b 0.25": timed(1),
        "s/b 0.26": timed(9, outcome="wrong"),
    }
    speeds = compare_speeds(compared(record(cells)))
    assert (speeds.figures, speeds.sentence) == ((), "")


def test_the_compile_time_of_an_unoptimised_build_is_left_out():
    cells = {"s/a 0.25": timed(1), "s/a 0.26": timed(1, compile_s=9)}
    assert len(compare_speeds(compared(record(cells))).worse) == 1
    assert compare_speeds(compared(record(cells, [build("0.26", optimisation="-O0")]))).worse == []


def test_the_gate_fails_on_a_slowdown_only_if_it_is_given_a_limit(tmp_path):
    assert "runs 3.0 times slower" in gate(tmp_path, timed(10), timed(30), status=0)
    gate(tmp_path, timed(10), timed(30), "--max-slowdown", 4, status=0)
    text = gate(tmp_path, timed(10), timed(30), "--max-slowdown", 2, "--out", tmp_path / "gate", status=1)
    assert "Past the limit of 2 times: s/a" in text
    assert 'type="slower"' in (tmp_path / "gate" / "junit.xml").read_text()


def test_a_waiver_covers_a_slowdown(tmp_path):
    (tmp_path / "waivers.toml").write_text(
        '[[waiver]]\ncase = "s/a"\nversions = "0.27"\nreason = "Fusion is off."\nlink = "https://example.org/1"\n'
    )
    assert "Fusion is off." in gate(tmp_path, timed(10), timed(30), "--max-slowdown", 2, status=0)


def test_the_gate_says_when_noise_hides_the_answer(tmp_path):
    assert "Too noisy to tell" in gate(tmp_path, timed(10, 10, 40), timed(30), "--max-slowdown", 2, status=0)


@pytest.mark.parametrize("before", ["pass", timed(10, machine="there")])
def test_a_limit_that_checked_nothing_does_not_pass(tmp_path, before):
    assert "checked nothing" in gate(tmp_path, before, timed(30), "--max-slowdown", 2, status=3)


@pytest.mark.parametrize("limit", ["0.2", "nan", "inf"])
def test_a_limit_is_a_ratio(tmp_path, limit):
    assert "For 20% slower, give 1.2" in gate(tmp_path, "pass", "pass", "--max-slowdown", limit, status=2)


@pytest.mark.parametrize(
    ("outcome", "install", "kept"),
    [("pass", {}, True), ("wrong", {}, False), ("pass", {"install": "x"}, False)],
)
def test_an_untimed_rerun_keeps_the_timing_of_the_same_pass(outcome, install, kept):
    later = record({"s/a 0.27": outcome}, [build("0.27", **install)])
    (row,) = overlay(
        *(Layer.of(matrix_of(one)) for one in (record({"s/a 0.27": timed(10)}), later))
    ).matrix.rows()
    (entry,) = row.entries.values()
    assert bool(entry.observation.timing) == bool(entry.cell.metrics) == kept
