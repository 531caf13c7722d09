"""A generated suite is one module and one row, and a run makes only the cases that it asks for."""

import re

import pytest

import tvm_matrix
from tests.support import RELAX_BUILD, ROOT, write_case
from tvm_matrix.model import SUITES, SuiteTraits
from tvm_matrix.options import RunOptions
from tvm_matrix.results.merge import merge
from tvm_matrix.results.opening import open_matrix
from tvm_matrix.runner.plan import Shard

IDS = [f"unary/{operator}/{size}" for operator in ("Abs", "Neg") for size in (2, 3, 4)]
NOTING = """
_make = make

def make(case_id):
    with open({log!r}, "a") as log:
        print(case_id, file=log)
    return _make(case_id)
"""


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Registers the suite that docs/development.md shows. Returns a function that lists what it has made."""
    page = (ROOT / "docs" / "development.md").read_text(encoding="utf-8")
    (source,) = (
        block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "def listed" in block
    )
    (log := tmp_path / "made").touch()
    # The module's name is part of the cache's key.
    module = f"unary_{re.sub(r'[^a-z0-9]', '_', str(tmp_path))}"
    (tmp_path / f"{module}.py").write_text(source + NOTING.format(log=str(log)))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setitem(SUITES, "unary", SuiteTraits(made_by=module, opt_in=True, shares_child=("onnx",)))
    return lambda: log.read_text().split()


def test_only_what_a_keyword_asks_for_is_made_and_only_once(made):
    for _ in range(2):
        (case,) = RunOptions(keyword="unary/Neg/2").selected_cases()
    assert made() == [case.info.id] == ["unary/Neg/2"]
    assert case.expectation.outputs and case.may_share_a_child
    with pytest.raises(tvm_matrix.BadInput, match="Did you mean 'unary/Neg/2'"):
        RunOptions(keyword="unary/Ne/2").selected_cases()


@pytest.mark.tvm
def test_shards_make_their_own_cases_and_merge_to_the_whole(made, tmp_path):
    def run(number):
        where = {"tvm": RELAX_BUILD, "frontend": "relax", "target": "cpu", "backend": "local", "jobs": 1}
        tvm_matrix.run(suite="unary", shard=f"{number}/2", out=tmp_path / str(number), **where)
        folders = [tmp_path / str(part) for part in range(1, number + 1)]
        return {
            cell.case: cell.outcome
            for cell in merge([(str(one), open_matrix(one)) for one in folders])
            .matrix.verdicts.results()
            .cells
        }

    first = list(filter(Shard(1, 2).holds_case, IDS))
    assert 0 < len(first) < len(IDS)
    assert run(1) == dict.fromkeys(IDS, "not-run") | dict.fromkeys(first, "pass")
    assert made() == first
    assert run(2) == dict.fromkeys(IDS, "pass")
    assert sorted(made()) == IDS


def test_a_folder_of_another_shard_is_listed_and_not_made(tmp_path):
    toml = 'title = "t"\nfrontends = ["relay"]'
    write_case(tmp_path / "mine" / "a", toml, model_py="def build(): raise SystemError")
    other = 2 if Shard(1, 2).holds_case("mine/a") else 1
    (case,) = RunOptions(suite=["mine"], cases=[tmp_path / "mine"], shard=f"{other}/2").selected_cases()
    assert (case.is_made, case.info.digest, case.info.frontends) == (False, "", ("relay",))


DYING = """
import os, signal
from tvm_matrix.suites.sweep import make as _make, make_unjudged
from tvm_matrix.suites.generated_suite import unmade

def listed(edition):
    return [unmade(f"dying/{operator}/plain") for operator in ("Abs", "Exp", "Neg", "Relu")]

def make(case_id):
    if "Neg" in case_id:
        os.kill(os.getpid(), signal.SIGFPE)
    return _make(case_id)
"""


def test_a_crash_of_the_oracle_costs_one_case(tmp_path, monkeypatch, own_folder):
    (tmp_path / "dying.py").write_text(DYING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setitem(SUITES, "dying", SuiteTraits(made_by="dying", opt_in=True))
    reasons = [case.expectation.no_oracle for case in RunOptions(suite=["dying"]).selected_cases()]
    assert reasons == [None, None, "When it was made, the oracle crashed with SIGFPE.", None]
