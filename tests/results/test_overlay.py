"""Laying a run over earlier results loses no verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made import SEEN, bare, build, command, record, saved
from tvm_matrix import load
from tvm_matrix.model import Provenance, strength
from tvm_matrix.results.opening import report_of
from tvm_matrix.results.overlay import overlay, overlay_report
from tvm_matrix.store.folder import read_record

CPU, CUDA = "s/a 0.27", "s/a 0.27 relax cuda"
WITH_CARD = build("0.27", gpu="A card", measured="2026-01-01")
CELLS = st.dictionaries(st.sampled_from([CPU, CUDA, "s/b 0.27", "s/a 0.26"]), st.sampled_from(sorted(SEEN)))


def outcomes(results):
    return {cell.key: cell.outcome for cell in results.cells}


@pytest.mark.parametrize("weak", ["compiled", "not-run"])
@pytest.mark.parametrize("install", [WITH_CARD.install, "relocked"])
@pytest.mark.parametrize("keep", [("accept", "--baseline"), ("archive", "--into")], ids=["accept", "archive"])
def test_a_run_with_no_gpu_leaves_the_cuda_passes(tmp_path, keep, install, weak):
    kept = tmp_path / "kept"
    first = saved(tmp_path / "1", {CPU: "pass", CUDA: "pass"}, [WITH_CARD])
    later = [build("0.27", install=install, measured="2026-02-02")]
    for run in (first, saved(tmp_path / "2", {CPU: "pass", CUDA: weak}, later)):
        command(keep[0], run, keep[1], kept)
    results = load(kept)
    cpu, cuda = results.cells
    assert (cpu.outcome, cpu.provenance) == ("pass", None)
    assert (cuda.outcome, cuda.provenance) == ("pass", WITH_CARD.provenance)
    assert (results.builds[0].gpu, results.builds[0].measured) == ("A card", "2026-02-02")
    command("check", saved(tmp_path / "3", {CUDA: "wrong"}, later), "--baseline", kept, status=1)


def test_accepting_bare_verdicts_leaves_the_cuda_passes(tmp_path):
    baseline = bare(tmp_path / "baseline", {CPU: "pass", CUDA: "pass"})
    command("accept", bare(tmp_path / "run", {CPU: "error", CUDA: "compiled"}), "--baseline", baseline)
    assert [cell.outcome for cell in load(baseline).cells] == ["error", "pass"]


def test_a_new_install_that_compiles_ends_a_failure_to_compile():
    both = overlay(record({CUDA: "error"}), record({CUDA: "compiled"}, [build("0.27", install="new")]))
    assert [seen.ending for seen in both.observations.values()] == ["compiled"]


def test_an_archive_keeps_earlier_installs_on_request_and_says_which_measured_what(tmp_path):
    into = tmp_path / "archive"
    command("archive", saved(tmp_path / "1", {CPU: "pass", "s/b 0.27": "wrong"}, [WITH_CARD]), "--into", into)
    run = saved(tmp_path / "2", {CPU: "error"}, [build("0.27", install="new", measured="2026-02-02")])
    assert "Dropped" not in command("archive", run, "--into", into, "--keep-earlier")
    assert [(cell.outcome, cell.provenance) for cell in load(into).cells] == [
        ("error", None),
        ("wrong", Provenance(install=WITH_CARD.install, measured="2026-01-01")),
    ]
    assert len(read_record(into, {"0.27"}).observations) == 2


@given(CELLS, CELLS)
def test_the_stronger_cell_stands_and_the_later_wins_a_tie(first, second):
    earlier, later = report_of(record(first)), report_of(record(second))
    wanted = outcomes(earlier.results)
    for key, outcome in outcomes(later.results).items():
        wanted[key] = max(outcome, wanted.get(key, outcome), key=strength)
    whole = overlay_report(earlier, later)
    assert outcomes(whole.results) == wanted
    assert outcomes(overlay_report(earlier._replace(record=None), later).results) == wanted
    assert overlay(whole.record, later.record) == whole.record
