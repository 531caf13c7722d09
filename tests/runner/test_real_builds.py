"""The main job, on real builds."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support import RELAX_BUILD, RELAY_BUILD, ROOT, read_cells, tvm_matrix, write_case
from tvm_matrix import load
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend, LocalEnvironment
from tvm_matrix.results.opening import read_record

pytestmark = pytest.mark.tvm


def run(out, *arguments, **options):
    done = tvm_matrix("run", "--backend=local", "--out", out, *arguments, **options)
    return {key: cell["outcome"] for key, cell in read_cells(out).items()}, done


def python_of(build):
    return LocalBackend().provision(catalog()[build], None, print).python


@pytest.mark.parametrize("case", ["bugs/min-two-constants", "bugs/shape-cast-symbolic"])
def test_founding_reports_pass_on_relay_and_fail_on_relax_until_0_27(tmp_path, case):
    seen, _ = run(tmp_path, "-k", case, "--tvm", f"{RELAY_BUILD},v0.26,0.27.0", "--target=cpu")
    assert {key[1:3]: outcome for key, outcome in seen.items()} == {
        (RELAY_BUILD, "relay"): "pass",
        (RELAY_BUILD, "relax"): "error",
        ("0.26", "relay"): "n/a",
        ("0.26", "relax"): "error",
        ("0.27", "relay"): "n/a",
        ("0.27", "relax"): "pass",
    }
    failure = read_cells(tmp_path)[case, "0.26", "relax", "cpu"]
    assert (failure["stage"], failure["symptom"]) == ("import", True)
    builds = {build["id"]: build for build in json.loads((tmp_path / "results.json").read_text())["builds"]}
    assert (builds[RELAY_BUILD]["kind"], builds["0.27"]["kind"]) == ("third-party", "official")
    assert all(
        builds["0.27"][name] for name in ("version", "commit", "llvm", "python", "numpy", "onnx", "pipeline")
    )
    assert case.split("/")[1] in (tmp_path / "index.html").read_text()


def test_tuning_fits_the_cost_model_and_passes(tmp_path):
    seen, _ = run(tmp_path, "-k", "gemm-4x4-tune", "--tvm", RELAY_BUILD)
    assert seen == {("bugs/gemm-4x4-tune", RELAY_BUILD, "relay", "cpu"): "pass"}
    assert read_cells(tmp_path)[next(iter(seen))]["seconds"]["tune"] > 1


def test_tuning_that_never_reaches_the_cost_model_is_no_pass(tmp_path):
    # With one element there are fewer configurations than plan_size.
    model = '<ir_version: 6, opset_import: ["" : 11]>\n'
    model += "g (float[1,1] a, float[1,1] b) => (float[1,1] y) { y = Gemm(a, b) }"
    write_case(
        tmp_path / "mine" / "tiny", 'title = "t"\n[tune]\ntrials = 18\nplan_size = 8', model_onnxtxt=model
    )
    seen, done = run(
        tmp_path / "out", "--cases", tmp_path / "mine", "--suite=mine", "--tvm", RELAY_BUILD, status=3
    )
    assert list(seen.values()) == ["broken"]
    assert "before the cost model was fitted" in done.stdout


def test_cuda_is_compiled_or_run_and_a_build_without_it_is_not_run(tmp_path):
    run(tmp_path, "-k", "bugs/control-add", "--tvm", f"{RELAY_BUILD},{RELAX_BUILD}", "--target=cuda")
    cells = read_cells(tmp_path)
    built, lacking = (cells["bugs/control-add", name, "relax", "cuda"] for name in (RELAX_BUILD, RELAY_BUILD))
    if read_record(tmp_path).builds[RELAX_BUILD].gpu:
        assert built["outcome"] == "pass"
    else:
        assert (built["outcome"], built["cubin_bytes"] > 1000) == ("compiled", True)
    assert (lacking["outcome"], "no CUDA code generator" in lacking["message"]) == ("not-run", True)


def test_a_newer_opset_than_the_builds_onnx_is_not_applicable(tmp_path):
    model = '<ir_version: 11, opset_import: ["" : 23]>\ng (float[2] x) => (float[2] y) { y = Relu(x) }'
    write_case(tmp_path / "mine" / "new", model_onnxtxt=model)
    seen, _ = run(
        tmp_path / "out", "--cases", tmp_path / "mine", "--suite=mine", "--tvm", RELAY_BUILD, "--target=cpu"
    )
    assert set(seen.values()) == {"n/a"}


def test_the_cache_serves_only_what_is_unchanged(tmp_path):
    model = '<ir_version: 7, opset_import: ["" : 13]>\ng_%s (float[2] x) => (float[2] y) { y = %s(x) }'
    unique = "".join(filter(str.isalnum, str(tmp_path.stat().st_ctime_ns)))
    folder = write_case(tmp_path / "mine" / "one", model_onnxtxt=model % (unique, "Relu"))

    def ran(*more):
        chosen = ("--cases", folder, "--suite=mine", "--tvm", RELAX_BUILD, "--target=cpu", "--frontend=relax")
        return "1 run now" in run(tmp_path / "out", *chosen, *more)[1].stdout

    assert [ran(), ran(), ran("--timeout=59"), ran("--memory=4000"), ran("--no-cache")] == [
        True,
        False,
        True,
        True,
        True,
    ]
    write_case(folder, 'title = "A new title and tolerance need no rerun"\nrtol = 0.5')
    assert not ran()
    write_case(folder, model_onnxtxt=model % (unique, "Abs"))
    assert ran()


def test_an_attached_install_is_untouched_and_never_served_stale(tmp_path, monkeypatch):
    # For the host, which has the same PYTHONPATH. The probe does not inherit this.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    python = python_of(RELAX_BUILD)
    patches = tmp_path / "patches"
    patches.mkdir()
    (patches / "sitecustomize.py").write_text("print('noise before the probe starts')")
    chosen = ("-k", "bugs/control-argmax", "--tvm", f"mine={python}", "--target=cpu", "--frontend=relax")
    seen, _ = run(tmp_path / "out", *chosen, PYTHONPATH=patches)
    assert list(seen.values()) == ["pass"]
    assert "0 run now" in run(tmp_path / "out", *chosen, PYTHONPATH=patches)[1].stdout
    (patches / "sitecustomize.py").write_text("import tvm.relax.op as op; op.argmax = op.argmin")
    assert list(run(tmp_path / "out", *chosen, PYTHONPATH=patches)[0].values()) == ["wrong"]
    assert [path.name for path in patches.iterdir()] == ["sitecustomize.py"]


def test_a_build_that_fails_is_broken_and_the_others_carry_on(tmp_path):
    patches = tmp_path / "patches"
    patches.mkdir()
    (patches / "sitecustomize.py").write_text("import tvm.relax.op as op; op.add = op.subtract")
    lying = tmp_path / "python"
    lying.write_text(f'#!/bin/sh\nPYTHONPATH={patches} exec {python_of(RELAX_BUILD)} "$@"\n')
    lying.chmod(0o755)
    builds = f"no-tvm={sys.executable},lying={lying},0.19={python_of(RELAY_BUILD)},{RELAX_BUILD}"
    chosen = ("-k", "bugs/control-argmax", "--tvm", builds, "--target=cpu", "--frontend=relax")
    seen, done = run(tmp_path / "out", *chosen, status=3)
    assert {key[1]: outcome for key, outcome in seen.items()} == {
        "no-tvm": "broken",
        "lying": "broken",
        "0.19": "broken",
        RELAX_BUILD: "pass",
    }
    for cause in ("No module named 'tvm'", "fails the canary bugs/control-add", "cannot stand for 0.19"):
        assert cause in done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, source):
    def call(*command, cwd=tmp_path):
        subprocess.run(list(map(str, command)), cwd=cwd, check=True)

    uv, copy = find_uv_bin(), tmp_path / "copy"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in filter(None, subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    if source == "wheel":
        call(uv, "build", "--quiet", "--out-dir", tmp_path, copy)
        requirement = next(tmp_path.glob("*.whl"))
    else:
        call("git", "init", "-q", cwd=copy)
        call("git", "add", ".", cwd=copy)
        call("git", "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-qm", "All", cwd=copy)
        requirement = f"git+file://{copy}"
    call(uv, "venv", "--quiet", "--python", sys.executable, "env")
    call(uv, "pip", "install", "--quiet", "--python", "env/bin/python", requirement)
    shutil.rmtree(copy)
    chosen = (
        "-k",
        "min-two-constants",
        "--tvm",
        RELAX_BUILD,
        "--target=cpu",
        "--backend=local",
        "--recorded=0.7",
    )
    call(tmp_path / "env/bin/tvm-matrix", "run", *chosen)
    cells = read_cells(Path(tmp_path, "reports/latest"))
    assert cells["bugs/min-two-constants", RELAX_BUILD, "relax", "cpu"]["outcome"] == "pass"
    assert cells["bugs/min-two-constants", "0.7", "relay", "cpu"]["outcome"] == "pass"


def test_writing_bytecode_does_not_make_an_environment_look_changed(tmp_path):
    packages = tmp_path / "lib" / "python3.11" / "site-packages"
    packages.mkdir(parents=True)
    installed = LocalEnvironment(tmp_path / "bin" / "python", {})
    before = installed.machine
    (packages / "__pycache__").mkdir()
    assert installed.machine == before
    (packages / "numpy-2.0.dist-info").mkdir()
    assert installed.machine != before


def test_a_release_with_no_libinfo_is_described(tmp_path):
    python = LocalBackend().provision(catalog()[RELAX_BUILD], None, print).python
    like_0_24 = tmp_path / "python"
    like_0_24.write_text(f'#!/bin/sh\nexec {python} -c "import tvm.support; del tvm.support.libinfo\n$2"\n')
    like_0_24.chmod(0o755)
    chosen = (f"--tvm=mine={like_0_24}", "--target=cpu", "--backend=local", "-k", "control-add")
    tvm_matrix("run", *chosen, "--out", tmp_path)
    build = load(tmp_path).builds[0]
    assert (build.status, build.llvm.isdigit()) == ("ready", True)
