"""What each released commit stored opens whole.

The samples are real runs of those commits, and are never made again.
archive-cells.json is the results.json that the commit itself made of its archive.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.made import command, saved
from tvm_matrix import load, read_record

RELEASED = Path(__file__).with_name("released")
KEY_AND_VERDICT = ("case", "build", "frontend", "target", "outcome", "stage", "grade")


@pytest.fixture(params=["b1fb83a", "4e354d4"])
def commit(request):
    return request.param


@pytest.fixture(params=["results", "baseline", "archive"])
def sample(request, commit, tmp_path, own_folder):
    """A copy of the folder, and the cells that its own commit saw in it."""
    source = RELEASED / commit / request.param
    verdicts = (
        source.with_name("archive-cells.json") if request.param == "archive" else source / "results.json"
    )
    cells = {tuple(map(cell.get, KEY_AND_VERDICT)) for cell in json.loads(verdicts.read_text())["cells"]}
    return shutil.copytree(source, tmp_path / "sample"), cells


def cells_in(folder):
    return {tuple(getattr(cell, name) for name in KEY_AND_VERDICT) for cell in load(folder).cells}


def test_it_opens_whole_and_passes_the_gate_against_itself(sample):
    folder, cells = sample
    assert cells_in(folder) == cells
    assert len(read_record(folder).observations) == len(cells) >= 8
    assert "Not checked: 0 of" in command("check", folder, "--baseline", folder)


@pytest.mark.parametrize(
    "adding", ["accept {run} --baseline {0}", "archive {run} --into {0}", "merge {0} {run} --out {0}"]
)
def test_adding_a_run_keeps_every_observation_in_the_new_format(sample, tmp_path, adding):
    folder, cells = sample
    before = read_record(folder)
    command(*adding.format(folder, run=saved(tmp_path / "run", {"s/new 0.25": "pass"})).split())
    (folder / "results.json").unlink(missing_ok=True)
    after = read_record(folder)
    assert after.observations.items() > before.observations.items()
    assert after.expectations.items() > before.expectations.items()
    assert cells_in(folder) > cells
    assert not list(folder.rglob("*earlier*"))
