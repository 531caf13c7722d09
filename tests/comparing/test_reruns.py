"""The gate reruns a change on real builds before it reports it."""

import pytest

from tests.made import SEEN, command, launch, written
from tests.support import RELAX_BUILD, write_case
from tvm_matrix.model import Observation
from tvm_matrix.output.report import write_observations
from tvm_matrix.results.opening import read_record

pytestmark = pytest.mark.tvm

GONE = {"install": "0" * 32}
RANDOM_PROGRAM = """
import os
import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3,), "float32")
    noise = relax.const(float(int.from_bytes(os.urandom(3), "big")), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.add(x, noise))
"""


def run(out, tvm, *selection):
    fixed = "--frontend", "relax", "--target", "cpu", "--backend", "local"
    command("run", "--tvm", tvm, *selection, *fixed, "--out", out)
    return out


def check(folder, baseline, status, reruns=1):
    return command("check", folder, "--baseline", baseline, "--reruns", reruns, status=status)


def edited(source, out, observation=None, **build):
    record = read_record(source)
    builds = {name: info.model_copy(update=build) for name, info in record.builds.items()}
    observations = {key: observation or seen for key, seen in record.observations.items()}
    written(write_observations, out, record._replace(builds=builds, observations=observations))
    return out


def test_one_name_on_two_installs(tmp_path):
    # Sign of NaN is right on 0.25 and wrong on 0.26.
    old_python, new_python = launch(tmp_path / "old", "0.25"), launch(tmp_path / "new", "0.26")
    baseline = run(tmp_path / "baseline", f"mine={old_python}", "-k", "bugs/sign-nan")
    new = run(tmp_path / "run", f"mine={new_python}", "-k", "bugs/sign-nan")
    # The same install, reached since by another path, does not take the place of the run's own.
    run(tmp_path / "other", f"mine={launch(tmp_path / 'another', '0.26')}", "-k", "bugs/sign-nan")
    (tmp_path / "another").unlink()
    assert "bugs/sign-nan (Relax, CPU) [confirmed]" in check(new, baseline, 1)

    new_python.unlink()
    text = check(new, baseline, 1)
    assert "[unconfirmed] It was not rerun: its install is gone." in text


def test_an_upgrade_that_removes_names_fails_the_gate(tmp_path):
    scripts = {
        "arith": "from tvm.arith import Analyzer",
        "constant": "from tvm import relax\nrelax.Constant",
        # With a newer apache-tvm-ffi than the locked one, this crashes on both.
        "save-ir": "import tvm.relax\ntvm.ir.load_json(tvm.ir.save_json(tvm.relax.const([1.0, 2.0])))",
    }
    for name, script in scripts.items():
        write_case(tmp_path / "ours" / name, 'title = "Ours"\nfrontends = ["relax"]', script_py=script)
    ours = "--cases", tmp_path / "ours", "--suite", "ours"
    text = check(run(tmp_path / "run", "0.27", *ours), run(tmp_path / "baseline", "0.26", *ours), 1)
    assert all(f"ours/{name} (Relax, CPU) [confirmed]" in text for name in ("arith", "constant"))
    assert "2 cases regressed, in 3 cells compared. Not checked: 0 of the baseline's 3 passes." in text


@pytest.fixture(scope="module")
def passing(tmp_path_factory):
    return run(tmp_path_factory.mktemp("passing"), RELAX_BUILD, "-k", "bugs/control-add")


def test_a_failure_that_does_not_repeat_is_flaky(tmp_path, passing):
    baseline = edited(passing, tmp_path / "baseline", **GONE)
    text = check(edited(passing, tmp_path / "run", SEEN["crash"]), baseline, 0)
    assert "crash was recorded, and a rerun gave pass." in text
    assert "1 flaky" in text


def test_a_cell_is_rerun_under_the_limit_that_it_hit(tmp_path, passing):
    killed = Observation(ending="memory", stage="import", detail="1 MiB")
    assert "(Relax, CPU) [confirmed]" in check(edited(passing, tmp_path, killed), passing, 1)


def test_wrong_values_that_vary_are_a_regression(tmp_path):
    write_case(
        tmp_path / "mine/noise",
        'title = "Noise"\n[inputs]\nx = { dtype = "float32", shape = [3] }',
        relax_py=RANDOM_PROGRAM,
        expected_py="def expected(x):\n    return x\n",
    )
    new = run(tmp_path / "run", RELAX_BUILD, "--cases", tmp_path / "mine", "--suite", "mine")
    expected = read_record(new).expectations["mine/noise"].outputs
    right = Observation(ending="returned", stage="compare", outputs=expected)
    baseline = edited(new, tmp_path / "baseline", right, **GONE)
    assert "mine/noise (Relax, CPU) [confirmed]" in check(new, baseline, 1, reruns=2)


def test_a_program_that_results_name_is_not_run(tmp_path, passing):
    program = tmp_path / "python"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n")
    program.chmod(0o755)
    elsewhere = {"install": "1" * 32, "location": str(program)}
    baseline = edited(passing, tmp_path / "baseline", **elsewhere)
    text = check(edited(passing, tmp_path / "run", SEEN["crash"], **elsewhere), baseline, 1)
    assert "its install has not run on this machine" in text
    assert not (tmp_path / "ran").exists()


def test_a_change_to_code_outside_the_case_is_a_regression(tmp_path):
    # The baseline would fail too if it were rerun, because it would run today's code.
    library = tmp_path / "src" / "mylib.py"
    library.parent.mkdir()
    program = f"""
        import sys; sys.path.insert(0, {str(library.parent)!r})
        import casekit, mylib
        def build():
            x = casekit.relax_var("x", (2, 3))
            return casekit.relax_module([x], lambda _: mylib.body(x))
    """
    table = 'title = "Flip"\n[inputs]\nx = { shape = [2, 3] }'
    write_case(tmp_path / "mine/flip", table, relax_py=program, expected_py="def expected(x): return x.T")
    folders = []
    for name, body in (("baseline", "permute_dims(x)"), ("run", "reshape(x, (3, 2))")):
        library.write_text(f"from tvm import relax\ndef body(x): return relax.op.{body}")
        folders.append(run(tmp_path / name, RELAX_BUILD, "--cases", tmp_path / "mine", "--suite", "mine"))
    assert "mine/flip (Relax, CPU) [confirmed]" in check(folders[1], folders[0], 1)


def test_compare_reruns_both_sides(tmp_path):
    both = run(tmp_path / "run", "0.25,0.26", "-k", "bugs/sign-nan")
    text = command("compare", "0.25", "0.26", "--results", both, "--reruns", 1, "--out", tmp_path / "notes")
    assert "bugs/sign-nan (Relax, CPU) [confirmed]" in text
    assert all(f"Rerunning the cells of {name}" in text for name in ("0.25", "0.26"))
