import pytest

import tvm_matrix
from tests import made
from tests.support import RELAX_BUILD, RELAY_BUILD, write_case
from tests.timings import series, timing
from tvm_matrix.errors import BadInput
from tvm_matrix.model import MEMORY_METHOD, Case, Expectation, Observation, PythonProgram
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import Settings
from tvm_matrix.runner.timing import ROUNDS, timed

CASE = Case(
    info=made.case("s/a", kind="python"),
    program=PythonProgram(kind="python", sources={}),
    expectation=Expectation(outputs=made.outputs(1)),
)
MODEL = """
<ir_version: 7, opset_import: ["" : 13]>
product (float[256, 256] x) => (float[256, 256] y) { y = MatMul (x, x) }
"""


def take_turns(builds, answer, target="cpu", **settings):
    tasks = [Task(CASE, name, "relax", target) for name in builds]
    found = timed(
        tasks, {task.key: made.SEEN["pass"] for task in tasks}, answer, Settings(**settings), Progress()
    )
    return [seen.timing for seen in found.values()]


def one_round(pipeline, outcome="pass"):
    pipelines = {"default": series(), "recommended": series()}
    pipelines[pipeline] = series(5).model_copy(update={"rounds": series(5).rounds[:1]})
    return made.SEEN[outcome].model_copy(update={"timing": timing(pipelines=pipelines)})


def test_builds_take_turns_back_and_forth():
    order = []

    def answer(task, pipeline):
        order.extend([task.build] * (pipeline == "default"))
        return one_round(pipeline)

    old, new = take_turns("ab", answer)
    assert "".join(order) == "abbaabbaab"
    assert old.run == new.run
    assert [len(one.rounds) for one in new.pipelines.values()] == [ROUNDS, ROUNDS]


def test_a_pipeline_with_wrong_results_gets_no_figures():
    (found,) = take_turns("a", lambda _, way: one_round(way, "pass" if way == "default" else "wrong"))
    assert found.metrics.latency_ms == 5
    assert found.pipelines["recommended"].rounds == ()
    assert found.pipelines["recommended"].problem.startswith("Wrong")


def test_code_for_another_processor_is_no_crash_of_tvm():
    illegal = Observation(ending="signal", stage="run", signal="SIGILL")
    (found,) = take_turns("a", lambda *_: illegal, cpu="znver5")
    assert "processor lacks" in found.pipelines["default"].problem


def test_simulated_cells_are_not_timed():
    assert take_turns("a", lambda _, way: one_round(way), "cuda-sim") == []


@pytest.mark.parametrize("options", [{"cpu": "native"}, {"threads": 2}, {"time": True, "cpu": "x -y"}])
def test_bad_options_are_refused(options):
    with pytest.raises(BadInput, match="--cpu"):
        tvm_matrix.run(**options)


@pytest.mark.tvm
def test_try_times_relay_and_relax_beside_onnxruntime(tmp_path, monkeypatch):
    monkeypatch.setattr("tvm_matrix.runner.timing.ROUNDS", 3)
    model = write_case(tmp_path, model_onnxtxt=MODEL) / "model.onnxtxt"
    tried = tvm_matrix.try_model(
        model,
        tvm=[RELAY_BUILD, RELAX_BUILD],
        backend="local",
        time=True,
        cpu="native",
        threads=2,
        recorded=["0.18"],
        out=tmp_path / "out",
    )
    cells = [cell for cell in tvm_matrix.load(tmp_path / "out").cells if cell.outcome != "n/a"]
    assert [list(cell.timing.pipelines) for cell in cells] == [["default"], *[["default", "recommended"]] * 2]
    for cell in cells:
        assert cell.outcome == "pass"
        assert min(cell.metrics.latency_ms, cell.metrics.compile_s, cell.metrics.peak_mib) > 0
        assert cell.timing.memory_method == MEMORY_METHOD
        assert (cell.timing.threads, cell.timing.clock) == (2, "wall")
        assert all(len(one.rounds) == 3 for one in (*cell.timing.pipelines.values(), cell.timing.onnxruntime))
    assert f"on Relax {RELAX_BUILD} than on Relay {RELAY_BUILD}" in tried.sentence.splitlines()[-1]
    assert tried.remarks[-1].startswith("Recorded tests of MatMul: Relay: all passed on 0.18")
    assert "Evidence, not a run" in (tmp_path / "out" / "comment.md").read_text()


@pytest.mark.tvm
def test_a_misspelt_cpu_is_refused_with_the_nearest_name():
    with pytest.raises(BadInput, match=r"knows no CPU 'haswel'\. Did you mean haswell"):
        tvm_matrix.run(
            tvm=RELAX_BUILD, keyword="control-add", target="cpu", backend="local", time=True, cpu="haswel"
        )
