import json
import shutil
import subprocess
import zipfile

import pytest

from tests.made import command, launch
from tests.support import ROOT, environment, read_cells
from tests.workflows.actions import WORKFLOWS, WorkflowRun, git, read_workflow
from tvm_matrix import load
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.runner.jobs import IMAGE_CACHE_MB, new_releases

# One falls in each of three shards. Sign of NaN is right on 0.25 and wrong on 0.26.
CASES = {"sign": "sign-nan", "sum": "control-add", "refused": "flatten-axis-out-of-range"}
PULL_REQUEST = "../../docs/pull-request.yml"
NEWEST = [build.id for build in catalog().values() if build.kind == "official" and build.wheels][-1]


def project(folder):
    """A downstream repository with cases of its own, and the remote that it is pushed to."""
    for name, source in CASES.items():
        shutil.copytree(ROOT / "cases/bugs" / source, folder / "project/ours" / name)
    git(folder, "init", "--bare", "origin")
    for step in ("init", "add .", "commit -m Cases", "push ../origin HEAD:refs/heads/main"):
        assert git(folder / "project", *step.split()).returncode == 0
    return folder / "origin"


def verdicts(folder):
    return [cell.model_copy(update={"seconds": {}}) for cell in load(folder).cells]


@pytest.mark.tvm
def test_two_nights(tmp_path):
    origin, python = project(tmp_path), launch(tmp_path / "python", "0.25")
    settings = {"BUILDS": f"mine={python}", "SUITES": "ours", "CASES": "ours", "BACKEND": "local"}
    variables = {f"TVM_MATRIX_{name}": value for name, value in settings.items()}

    first = WorkflowRun("matrix.yml", tmp_path / "first", origin, variables, PIP_NO_INDEX=1)
    assert set(first.results.values()) == {"success"}, first.log
    assert len(json.loads(first.needs["plan"]["outputs"]["plan"])["jobs"]) == 3
    selection = "--tvm", f"mine={python}", "--cases", tmp_path / "project/ours", "--suite", "ours"
    command("run", *selection, "--backend", "local", "--no-cache", "--out", tmp_path / "whole")
    assert verdicts(first.pages) == verdicts(tmp_path / "whole")
    assert load(first.pages).builds[0].install == load(tmp_path / "whole").builds[0].install
    assert "| mine relax cpu | 2 | 1 |" in first.summary.read_text()

    launch(python, "0.26")
    second = WorkflowRun(
        "matrix.yml",
        tmp_path / "second",
        origin,
        variables,
        lambda job: job["shard"] != "3/3",
        PIP_NO_INDEX=1,
    )
    failed = [name for name, result in second.results.items() if result != "success"]
    assert failed == ["run", "report"], second.log
    outcomes = {
        key[0]: cell["outcome"]
        for key, cell in read_cells(second.pages).items()
        if key[2:] == ("relax", "cpu")
    }
    assert outcomes == {"ours/sign": "wrong", "ours/sum": "not-run", "ours/refused": "not-run"}
    assert all(text in second.summary.read_text() for text in ("Gate: regression", "`ours/sign`", "Lost: "))
    assert verdicts(second.pages / "baseline") == verdicts(first.pages)
    runs = json.loads(git(origin, "show", "matrix-site:history/runs.json").stdout)["runs"]
    assert [run.get("gate") for run in runs] == ["regression", None]

    # "Re-run failed jobs" repeats a job and those that need it. The deployment may also fail alone.
    for jobs in (("report", "keep", "deploy"), ("deploy",)):
        second.rerun(*jobs)
        assert (second.results["keep"], second.results["deploy"]) == ("success", "success"), second.log
    assert not list(second.pages.rglob("*earlier*"))


@pytest.mark.tvm
def test_a_pull_request_that_moves_the_pin(tmp_path):
    use = "from tvm.arith import Analyzer\n"
    test = "import passes, pytest\n@pytest.mark.parametrize('n', [1])\ndef test_it(n): ..."
    ours = tmp_path / "project"
    for name, text in {
        "pyproject.toml": "",
        "src/passes.py": use,
        "tests/test_passes.py": test,
    }.items():
        (ours / name).parent.mkdir(parents=True, exist_ok=True)
        (ours / name).write_text(text)
    selection = ours / "tests", "--with", ours, "--backend", "local"
    command("test", *selection, "--tvm", "0.26", "--out", tmp_path / "before")
    command("accept", tmp_path / "before", "--baseline", ours / "tvm-baseline")

    run = WorkflowRun(PULL_REQUEST, tmp_path / "run", project(tmp_path), {})
    assert run.results == {"upgrade": "failure"}
    assert "::error file=src/passes.py,line=1" in run.log
    assert "test/tests/test_passes.py::test_it[1] (Relax, CPU) [confirmed]" in run.log
    assert "Gate: regression" in run.summary.read_text()


@pytest.mark.skipif(not shutil.which("zstd"), reason="GitHub's runners have zstd, and this machine does not.")
@pytest.mark.parametrize(("share", "kept"), [(3, True), (1, False)])
def test_an_image_is_cached_only_within_its_share(tmp_path, share, kept):
    [step] = (step for step in read_workflow("matrix.yml")["jobs"]["run"]["steps"] if "SHARE_MB" in str(step))
    # An engine with one image of 2 MB that does not compress.
    stand_ins = "docker() { echo one; }; xargs() { head -c 2000000 /dev/urandom; }\n"
    (tmp_path / "reports").mkdir()
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", stand_ins + step["run"]],
        cwd=tmp_path,
        env=environment(SHARE_MB=share, BUILD="0.27"),
        capture_output=True,
        text=True,
        check=True,
    )
    assert (tmp_path / "reports/image.tar.zst").exists() == kept
    assert ("::warning::The images of 0.27 take 3 MB" in done.stdout) != kept


def plan(folder, *arguments):
    text = command("plan", "-k", "bugs/control-add", *arguments, "--out", folder)
    return json.loads(text.splitlines()[-1])


def test_cuda_cells_go_to_the_gpu_runner_if_there_is_one(tmp_path):
    def places(*arguments):
        jobs = plan(tmp_path, "--tvm", "0.26", "--shards", 3, *arguments)["jobs"]
        return [(job["target"], job["runner"]) for job in jobs]

    assert places("--gpu-runner", "") == [("cpu,cuda,cuda-sim", "ubuntu-latest")]
    assert places("--gpu-runner", "gpu") == [("cpu,cuda-sim", "ubuntu-latest"), ("cuda", "gpu")]


def test_the_builds_share_the_cache(tmp_path):
    jobs = plan(tmp_path, "--tvm", "0.25,0.26")["jobs"]
    assert [job["image_mb"] for job in jobs] == [IMAGE_CACHE_MB // 2] * 2


def test_a_build_whose_every_job_is_lost_is_not_run(tmp_path):
    plan(tmp_path / "plan", "--tvm", "0.26", "--target", "cpu", "--frontend", "relax")
    command("merge", tmp_path / "plan", "--out", tmp_path / "out", status=3)
    assert [cell["outcome"] for cell in read_cells(tmp_path / "out").values()] == ["not-run"]


def test_only_the_latest_of_each_new_release_counts():
    index = {"0.25.0": "0.25", "0.98.0rc1": "0.98.0rc1", "0.98.0": "0.98", "0.99.0rc1": "0.99.0rc1"}
    assert new_releases(index) == [NEWEST, "0.98", "0.99.0rc1"]
    assert new_releases({"0.25.0": "0.25"}) == []


def test_a_candidate_on_the_index_joins_the_plan(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "apache_tvm-0.99.0rc1-py3-none-any.whl", "w") as wheel:
        metadata = "Metadata-Version: 2.1\nName: apache-tvm\nVersion: 0.99.0rc1\n"
        wheel.writestr("apache_tvm-0.99.0rc1.dist-info/METADATA", metadata)
    for name, value in {
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": tmp_path,
        "TVM_MATRIX_CACHE": tmp_path / "cache",
    }.items():
        monkeypatch.setenv(name, str(value))
    planned = plan(tmp_path / "plan", "--tvm", "0.25", "--new-releases")
    assert (planned["new"], planned["tvm"]) == (["0.99.0rc1"], f"0.25,{NEWEST},0.99.0rc1")


@pytest.mark.parametrize("name", [*sorted(path.name for path in WORKFLOWS.iterdir()), PULL_REQUEST])
def test_a_job_that_runs_our_code_can_only_read(name):
    workflow = read_workflow(name)
    assert workflow["permissions"] == {}
    for job in workflow["jobs"].values():
        assert not any("${{" in step.get("run", "") for step in job["steps"])
        if any("setup-python" in step.get("uses", "") for step in job["steps"]):
            assert job["permissions"] == {"contents": "read"}
            checkouts = [step for step in job["steps"] if "checkout" in step.get("uses", "")]
            assert not any(step["with"]["persist-credentials"] for step in checkouts)
