"""`tvm-matrix test` runs a project's own pytest suite on real builds."""

import os
import textwrap
import zipfile

import pytest

import tvm_matrix
from tests.support import RELAX_BUILD, write_case
from tvm_matrix.programs import project_files
from tvm_matrix.runner.progress import Progress
from tvm_matrix.store import weights
from tvm_matrix.suites.project_tests import ProjectTests

LOCAL = {"backend": "local", "jobs": 1}
CONFTEST = "import pytest\n@pytest.fixture\ndef size(): return 3\n"
SIZES = """
    import numpy as np, tvm
    def test_plain(): assert tvm.runtime.tensor(np.zeros(2, "float32")).shape == (2,)
    def test_with_fixture(size): assert tvm.runtime.tensor(np.zeros(2, "float32")).shape == (size,)
"""
PROJECT = {
    "pyproject.toml": """
        [project]
        name = "mine"
        version = "1.2"
        dependencies = ["apache-tvm==0.1"]
        [tool.pytest.ini_options]
        addopts = "-q -x -m 'not slow'"
        markers = ["slow"]
    """,
    "src/mine/__init__.py": "import importlib.metadata as m\nVERSION = m.version('mine')",
    "tests/conftest.py": CONFTEST,
    "tests/test_sizes.py": SIZES,
    "tests/test_kinds.py": """
        import os, time, unittest, mine, pytest, tvm
        from tvm.script import tirx as T
        from tvm.tirx.script.builder import ir
        @pytest.fixture
        def messy():
            yield
            raise KeyError("teardown")
        @pytest.mark.parametrize("version", ["1.2", "a b/c::d"])
        def test_version(version): assert mine.VERSION == version
        def test_old_name(): tvm.nd.array([1])
        def test_old_field(): tvm.relax.const(1).struct_info
        def test_tvms_own_name():
            @T.prim_func(s_tir=True)
            def f():
                data = ir.allocate([1], "float32", "global")
        def test_refused(): tvm.target.Target("no-such-target")
        def test_crash(): os.abort()
        def test_hang(): time.sleep(100)
        def test_skip(): pytest.skip("not today")
        @pytest.mark.xfail
        def test_xfail(): assert False
        @pytest.mark.xfail(strict=True)
        def test_strict(): pass
        def test_teardown(messy): pass
        def test_fixture(absent): pass
        def test_package(): import absent_package
        @pytest.mark.slow
        def test_deselected(): assert False
        class Old(unittest.TestCase):
            def test_unit(self): self.assertEqual(1, 2)
    """,
    "tests/test_import.py": "from tvm import arith\ndef test_a(): ...\nclass TestB:\n def test_b(self): ...",
    "tests/test_dies.py": "import os\nos.abort()\ndef test_a(): ...",
    "tests/test_skipped.py": "import pytest\npytest.importorskip('absent_package')\ndef test_a(): ...",
}
OUTCOMES = {
    "sizes.py::test_plain": ("pass", ""),
    "sizes.py::test_with_fixture": ("wrong", "assert (2,) == (3,)"),
    "kinds.py::test_version[1.2]": ("pass", ""),
    "kinds.py::test_version[a b/c::d]": ("wrong", "own check failed"),
    "kinds.py::test_old_name": ("n/a", "lacks tvm.nd.array; use tvm.runtime.tensor."),
    "kinds.py::test_old_field": ("n/a", "use .ty"),
    "kinds.py::test_tvms_own_name": ("error", "no attribute 'Allocate'"),
    "kinds.py::test_refused": ("error", "no-such-target"),
    "kinds.py::test_crash": ("crash", "SIGABRT"),
    "kinds.py::test_hang": ("timeout", "Not finished"),
    "kinds.py::test_skip": ("not-run", "It was skipped. not today"),
    "kinds.py::test_xfail": ("not-run", "expected to fail"),
    "kinds.py::test_strict": ("wrong", "XPASS"),
    "kinds.py::test_teardown": ("error", "project's own code. KeyError"),
    "kinds.py::test_fixture": ("error", "no fixture 'absent'"),
    "kinds.py::test_package": ("not-run", "absent_package. Add its package"),
    "kinds.py::Old::test_unit": ("wrong", "1 != 2"),
    "import.py::test_a": ("n/a", "use tvm.sym"),
    "import.py::TestB::test_b": ("n/a", "use tvm.sym"),
    "dies.py::test_a": ("crash", "SIGABRT"),
    "skipped.py::test_a": ("not-run", "Its file was skipped"),
}


def project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    return folder


def outcomes(results):
    return {(cell.case.removeprefix("test/"), cell.build): cell.outcome for cell in results.cells}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    root = project(tmp_path_factory.mktemp("project"), PROJECT)
    results = tvm_matrix.run_tests(root / "tests", with_=root, tvm=RELAX_BUILD, timeout=2, **LOCAL)
    return {cell.case.removeprefix("test/tests/test_"): cell for cell in results.cells}


@pytest.mark.tvm
@pytest.mark.parametrize("test", OUTCOMES)
def test_each_way_in_which_a_test_ends(cells, test):
    outcome, words = OUTCOMES[test]
    assert cells.keys() == OUTCOMES.keys()
    assert ("project's own code" in cells[test].message) == test.endswith(("teardown", "::test_fixture"))
    assert (cells[test].outcome, words in cells[test].message) == (outcome, True), cells[test].message


@pytest.mark.tvm
def test_an_upgrade_goes_through_shards_and_the_gate_and_an_edit_is_never_served_stale(tmp_path):
    test = "import helper\ndef test_a(): assert helper.OK\ndef test_d(): ..."
    root = project(tmp_path / "p", {"test_it.py": test, "helper.py": "OK = True"})
    shards = [
        tvm_matrix.run_tests(root, tvm="0.27", shard=f"{n}/2", out=root / f"{n}", **LOCAL) for n in (1, 2)
    ]
    assert [list(outcomes(one).values()) for one in shards] == [["pass"], ["pass"]]
    # The results lie inside the project, and are no part of its identity.
    before = tvm_matrix.run_tests(root, tvm="0.27", out=tmp_path / "before", **LOCAL)
    assert {case.digest for case in before.cases} == {one.cases[0].digest for one in shards}

    (root / "helper.py").write_text("OK = None")
    after = tvm_matrix.run_tests(f"{root}/test_it.py::test_a", tvm="0.27", out=tmp_path / "after", **LOCAL)
    assert outcomes(after) == {("test_it.py::test_a", "0.27"): "wrong"}
    checked = tvm_matrix.check(tmp_path / "after", tmp_path / "before", reruns=1, jobs=1)
    assert checked.status == 1 and "test_it.py::test_a (Relax, CPU) [confirmed]" in checked.text


@pytest.mark.tvm
def test_progress_counts_only_tests_and_a_message_calls_a_test_a_test(tmp_path):
    totals, steps, done = [], [], []

    class Noted(Progress):
        expect = totals.append

        def at(self, build, step):
            steps.append(step or "")

        def finished(self, key, ran):
            done.append(key.case)

    test = f"# {tmp_path}\ndef test_a(): import tvm.contrib.sdaccel\ndef test_b(): ..."
    root = project(tmp_path, {"test_it.py": test})
    results = tvm_matrix.run_tests(root, tvm="0.27", progress=Noted(), **LOCAL)
    assert [total for total in totals if total] == [2]
    assert sorted(done) == ["test/test_it.py::test_a", "test/test_it.py::test_b"]
    assert {"finding the test files", "finding the tests of test_it.py"} <= set(steps)
    assert all("::" in step for step in steps if "test/" in step)
    assert results.cells[0].message.startswith("This release lacks what the test uses.")


@pytest.mark.tvm
def test_a_conftest_that_does_not_import_fails_every_test_that_another_build_found(tmp_path):
    test = "import pytest\n@pytest.mark.parametrize('n', [1])\ndef test_a(n): ..."
    root = project(tmp_path, {"conftest.py": "from tvm import arith", "test_it.py": test})
    assert outcomes(tvm_matrix.run_tests(root, tvm="0.26,0.27", **LOCAL)) == {
        ("test_it.py::test_a[1]", "0.26"): "pass",
        ("test_it.py::test_a[1]", "0.27"): "n/a",
    }
    with pytest.raises(tvm_matrix.BadInput, match=r"no test in .*test_it.py::test_typo"):
        tvm_matrix.run_tests([root, f"{root}/test_it.py::test_typo"], tvm="0.26", **LOCAL)


@pytest.mark.tvm
def test_a_gpu_test_runs_on_the_simulator(tmp_path):
    test = """
        import numpy as np, pytest, tvm
        from tvm import te
        @pytest.mark.skipif(not tvm.cuda().exist, reason="no GPU")
        def test_kernel():
            a = te.placeholder((4,), "float32")
            schedule = tvm.s_tir.Schedule(te.create_prim_func([a, te.compute((4,), lambda i: a[i] + 1, "b")]))
            schedule.bind(schedule.get_loops("b")[0], "threadIdx.x")
            x, y = (tvm.runtime.tensor(np.ones(4, "float32"), tvm.cuda()) for _ in "xy")
            tvm.compile(schedule.mod, "cuda")(x, y)
            assert y.numpy().tolist() == [2] * 4
    """
    root = project(tmp_path, {"test_gpu.py": test})
    cells = tvm_matrix.run_tests(root, tvm=RELAX_BUILD, target="cpu,cuda-sim", **LOCAL).cells
    assert {cell.target: (cell.outcome, cell.note) for cell in cells} == {
        "cpu": ("not-run", None),
        "cuda-sim": ("pass", None),
    }


@pytest.mark.tvm
def test_try_gives_a_script_its_conftest(tmp_path):
    root = project(tmp_path, {"conftest.py": CONFTEST, "test_sizes.py": SIZES})
    cells = tvm_matrix.try_model(root, tvm=RELAX_BUILD, frontend="relax", budget=0, **LOCAL).cells
    assert [cell.outcome for cell in cells] == ["wrong"]


@pytest.mark.tvm
def test_a_case_imports_from_its_own_folder(tmp_path):
    case = write_case(
        tmp_path / "ours/own",
        'title = "Own"\n[inputs]\nx = { shape = [2, 3] }',
        relax_py="""
            import casekit, mine
            def build():
                x = casekit.relax_var("x", (2, 3))
                return casekit.relax_module([x], lambda _: mine.body(x))
        """,
        expected_py="from signs import SIGN\ndef expected(x): return SIGN * x",
        signs_py="SIGN = -1",
    )
    for operator, outcome in (("negative", "pass"), ("abs", "wrong")):
        project(
            case,
            {
                "mine/__init__.py": "from .ops import body",
                "mine/ops.py": f"from tvm.relax.op import {operator} as body",
            },
        )
        ran = tvm_matrix.run(cases=tmp_path / "ours", suite="ours", tvm=RELAX_BUILD, target="cpu", **LOCAL)
        assert [cell.outcome for cell in ran.cells] == [outcome]


@pytest.mark.usefixtures("own_folder")
def test_a_project_is_the_same_wherever_it_lies_and_its_hidden_files_stay_behind(tmp_path):
    def case(folder, extra):
        root = project(
            tmp_path / folder, {"pytest.ini": "", "tests/test_it.py": "def test_a(): ...", **extra}
        )
        os.symlink("..", root / "tests/loop")
        return ProjectTests([str(root / "tests")], []).case_of("tests/test_it.py::test_a")

    one, other = case("a", {}), case("b", {".env": "secret", "venv/pyvenv.cfg": "", "__pycache__/a.pyc": ""})
    # Users' baselines hold this digest.
    assert one.info.digest == other.info.digest == "0193c588bc6a2e7836c2c54048e5e8ae"
    with zipfile.ZipFile(weights.folder() / other.program.files.name) as packed:
        assert packed.namelist() == ["project/pytest.ini", "project/tests/test_it.py"]


@pytest.mark.usefixtures("own_folder")
@pytest.mark.parametrize(
    ("path", "given", "message"),
    [
        ("nowhere", [], "nowhere does not exist"),
        (".", ["./nowhere"], "nowhere does not exist"),
        (".", ["a b"], "not a package of the index"),
        (".", ["."], "pyproject.toml is not valid TOML"),
        (".", [], "Its largest file is .*large.bin"),
    ],
)
def test_bad_input_is_named(path, given, message, tmp_path, monkeypatch):
    project(tmp_path, {"pyproject.toml": "[", "large.bin": "x" * 100})
    monkeypatch.setattr(project_files, "MOST_BYTES", 50)
    with pytest.raises(tvm_matrix.BadInput, match=message):
        tvm_matrix.run_tests(path, with_=given, tvm=RELAX_BUILD, backend="local")
