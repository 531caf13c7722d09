"""Laying a run over earlier results loses no verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made import SEEN, bare, build, case, command, record, saved
from tvm_matrix import load
from tvm_matrix.model import CellKey, Provenance, strength
from tvm_matrix.results.matrix import Matrix, matrix_of
from tvm_matrix.results.opening import read_record
from tvm_matrix.results.overlay import Layer, overlay

CPU, CUDA = "s/a 0.27", "s/a 0.27 relax cuda"
WITH_CARD = build("0.27", gpu="A card", measured="2026-01-01")
CELLS = st.dictionaries(st.sampled_from([CPU, CUDA, "s/b 0.27", "s/a 0.26"]), st.sampled_from(sorted(SEEN)))


def outcomes(matrix):
    return {cell.key: cell.outcome for cell in matrix.verdicts.cells()}


def laid(earlier, later):
    return overlay(Layer.of(earlier), Layer.of(later)).matrix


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
    later = record({CUDA: "compiled"}, [build("0.27", install="new")])
    assert list(outcomes(laid(matrix_of(record({CUDA: "error"})), matrix_of(later))).values()) == ["compiled"]


def test_an_archive_keeps_earlier_installs_on_request_and_says_which_measured_what(tmp_path):
    into = tmp_path / "archive"
    command("archive", saved(tmp_path / "1", {CPU: "pass", "s/b 0.27": "wrong"}, [WITH_CARD]), "--into", into)
    run = saved(tmp_path / "2", {CPU: "error"}, [build("0.27", install="new", measured="2026-02-02")])
    assert "Dropped" not in command("archive", run, "--into", into, "--keep-earlier")
    assert [(cell.outcome, cell.provenance) for cell in load(into).cells] == [
        ("error", None),
        ("wrong", Provenance(install=WITH_CARD.install, measured="2026-01-01")),
    ]
    assert len(read_record(into).observations) == 2


@given(CELLS, CELLS)
def test_the_stronger_cell_stands_and_the_later_wins_a_tie(first, second):
    earlier, later = matrix_of(record(first)), matrix_of(record(second))
    wanted = outcomes(earlier)
    for key, outcome in outcomes(later).items():
        wanted[key] = max(outcome, wanted.get(key, outcome), key=strength)
    whole = laid(earlier, later)
    assert outcomes(whole) == wanted
    assert outcomes(laid(Matrix(earlier.verdicts), later)) == wanted
    assert list(laid(whole, later).rows()) == list(whole.rows())


def test_a_case_that_the_later_run_did_not_make_keeps_its_cells_and_its_expectation():
    earlier, key = matrix_of(record({CPU: "pass"})), CellKey("s/a", "0.27", "relax", "cpu")
    unmade = record({}, cases=[case("s/a", digest="")], pending={key}, shard="1/2")._replace(expectations={})
    assert list(laid(earlier, matrix_of(unmade)).rows()) == list(earlier.rows())
