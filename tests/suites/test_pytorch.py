"""Tests that need torch download and install it, so they run only with TVM_MATRIX_TEST_TORCH=1."""

import ast
import os

import onnx
import pytest

from tests.support import RELAX_BUILD, RELAY_BUILD, read_cells, tvm_matrix, write_case
from tvm_matrix.catalog.builds import Build, catalog
from tvm_matrix.catalog.locks import lock_of
from tvm_matrix.catalog.torch_locks import TORCH_VERSIONS, refresh_torch_lock
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.suites.select import select_cases

needs_torch = pytest.mark.skipif(
    os.environ.get("TVM_MATRIX_TEST_TORCH") != "1", reason="set TVM_MATRIX_TEST_TORCH=1 to download torch"
)
ON_CPU = ("--target", "cpu", "--backend", "local")
TOML = 'title = "A module"\n[inputs]\nx = { shape = [2, 3] }'
MODULE = """
import torch

class Module(torch.nn.Module):
    def forward(self, x):
        return {}

def build():
    return Module()
"""


def test_at_least_twenty_modules_each_take_all_three_routes():
    routes = {}
    for case in select_cases(["pytorch"]):
        routes.setdefault(case.info.id.partition("+")[0], {})[case.program.route] = case.info.frontends
        assert case.info.operators and all(map(onnx.defs.has, case.info.operators)), case.info.id
        for source in case.program.sources.values():
            ast.parse(source, feature_version=(3, 7))
    assert len(routes) >= 20
    for taken in routes.values():
        assert taken == {"script": ("relay",), "fx": ("relax",), "export": ("relax",)}


def test_every_default_build_has_a_torch():
    assert {build.id for build in catalog().values() if build.default} <= set(TORCH_VERSIONS)


@pytest.mark.parametrize(("name", "version"), TORCH_VERSIONS.items())
def test_a_torch_lock_keeps_every_version_of_the_builds_own(name, version):
    build = catalog()[name]
    lock = lock_of(build, "torch")
    assert lock.text.startswith(lock_of(build).text)
    assert any(package.file.startswith(f"linux-64/pytorch-{version}-cpu_") for package in lock.conda)
    assert all("--hash=sha256:" in line for line in lock.text.splitlines() if not line.startswith("#"))


def test_a_build_with_no_known_torch_gets_no_lock():
    assert refresh_torch_lock(Build(id="mine")) is None


@pytest.mark.tvm
def test_an_install_without_torch_is_not_run_and_says_why(tmp_path):
    python = LocalBackend().provision(catalog()[RELAX_BUILD], None, print).python
    where = ("--tvm", f"mine={python}", "--frontend", "relax", *ON_CPU)
    tvm_matrix("run", "-k", "pytorch/linear+fx", *where, "--out", tmp_path)
    (cell,) = read_cells(tmp_path).values()
    assert cell["outcome"] == "not-run"
    assert "no PyTorch" in cell["message"]


@needs_torch
@pytest.mark.tvm
def test_all_three_routes_match_eager_pytorch(tmp_path):
    tvm_matrix(
        "run", "-k", "pytorch/mlp", "--tvm", f"{RELAY_BUILD},{RELAX_BUILD}", *ON_CPU, "--out", tmp_path
    )
    outcomes = {key[:2]: cell["outcome"] for key, cell in read_cells(tmp_path).items()}
    assert outcomes.pop(("pytorch/mlp+script", RELAX_BUILD)) == "n/a"
    assert list(outcomes.values()) == ["pass"] * 5


@needs_torch
@pytest.mark.tvm
def test_a_failure_of_torch_is_not_counted_against_tvm(tmp_path):
    mine, out = tmp_path / "mine", tmp_path / "out"
    faults = {
        "eager": ("x @ x", "Eager PyTorch could not run"),
        "branch": ("x if x.sum() > 0 else -x", "could not capture"),
        "dictionary": ("{'y': x}", "flat tuple of tensors"),
    }
    for name, (result, _) in faults.items():
        write_case(mine / name, TOML, module_py=MODULE.format(result))
    where = ("--tvm", RELAX_BUILD, "--frontend", "relax", *ON_CPU)
    tvm_matrix("run", "--cases", mine, "--suite", "mine", *where, "--out", out, status=3)
    cells = read_cells(out)
    for name, (_, message) in faults.items():
        for route in ("fx", "export"):
            cell = cells[f"mine/{name}+{route}", RELAX_BUILD, "relax", "cpu"]
            assert cell["outcome"] == "broken" and message in cell["message"]
