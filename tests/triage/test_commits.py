"""bisect across the commits of a small repository, whose "build" patches a copy of an installed wheel."""

import subprocess

import pytest

from tests.support import RELAX_BUILD, tvm_matrix
from tests.triage.models import installed, write_model
from tvm_matrix.environments.choice import choose_backend
from tvm_matrix.errors import Unavailable
from tvm_matrix.model import Lane
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import Settings
from tvm_matrix.suites.select import canaries
from tvm_matrix.triage.search.checkout import Checkout
from tvm_matrix.triage.search.commits import CommitSearch, Recipe

PLANTED = "Softplus._impl_v1 = Relu._impl_v13\n"
BUILD = """
git log -1 --format=%s >> {log}
if [ "$(wc -l < {log})" = 3 ]; then kill -TERM $PPID; sleep 60; fi
test ! -e unbuildable
test -d site || {{ mkdir site; cp -rs {tvm} site/tvm; }}
importer=relax/frontend/onnx/onnx_frontend.py
rm site/tvm/$importer
cat {tvm}/$importer patch.py > site/tvm/$importer
"""


def git(repo, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    return subprocess.check_output(["git", "-C", repo, *identity, *arguments], text=True).strip()


def commit(repo, subject, **files):
    for name, text in files.items():
        path = repo / name.replace("_", ".")
        path.unlink() if text is None else path.write_text(text)
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--allow-empty", "--message", subject)
    return git(repo, "rev-parse", "HEAD")


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path / "repo"
    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch", "main")
    commit(folder, "base", patch_py="", _gitignore="site\n")
    git(folder, "checkout", "--quiet", "-b", "release")
    commit(folder, "release")
    git(folder, "tag", "v1")
    git(folder, "checkout", "--quiet", "main")
    commit(folder, "one")
    commit(folder, "unbuildable", unbuildable="")
    commit(folder, "mended", unbuildable=None)
    commit(folder, "planted", patch_py=PLANTED)
    commit(folder, "tip")
    return folder


@pytest.mark.tvm
def test_bisect_finds_the_planted_commit_and_resumes(repo, tmp_path):
    python, log = installed(RELAX_BUILD), tmp_path / "built"
    (tvm,) = python.parent.parent.glob("lib/*/site-packages/tvm")
    (repo / "patch.py").write_text("work in progress")
    command = [
        *("bisect", write_model(tmp_path, "(float[3] x) => (float[3] y) { y = Softplus(x) }")),
        *(
            "--repo",
            repo,
            "--old",
            "v1",
            "--python",
            python,
            "--pythonpath",
            "site",
            "--out",
            tmp_path / "out",
        ),
        *("--build-command", "set -e" + BUILD.format(log=log, tvm=tvm), "--backend", "local"),
    ]
    tvm_matrix(*command, status=128 + 15, TVM_MATRIX_CACHE=tmp_path / "cache")
    said = tvm_matrix(*command, TVM_MATRIX_CACHE=tmp_path / "cache").stdout
    assert f"Relax: the failure began in commit {git(repo, 'rev-parse', 'HEAD~')[:10]} (planted)." in said
    assert log.read_text().split() == ["base", "tip", "unbuildable", "unbuildable", "mended", "planted"]
    assert git(repo, "status", "--short", "--branch") == "## main\n M patch.py"


def test_the_chain_runs_from_the_merge_base_through_merges(repo):
    history, tag = Checkout(repo), git(repo, "rev-parse", "v1")
    tip = history.resolve("--new", "main")
    assert len(history.chain(history.merge_base(tag, tip), tip)) == 6
    git(repo, "merge", "--quiet", "--no-edit", "release")
    merge = history.resolve("--new", "main")
    assert history.chain(tag, merge) == [tag, merge]


def test_a_command_that_never_builds_is_bad_input(repo, tmp_path):
    model = write_model(tmp_path, "(float[3] x) => (float[3] y) { y = Relu(x) }")
    recipe = ("--build-command", "echo no compiler; false", "--python", "python", "--out", tmp_path / "out")
    done = tvm_matrix(
        "bisect", model, "--repo", repo, "--old", "v1", *recipe, status=2, TVM_MATRIX_CACHE=tmp_path
    )
    assert "The build command failed with status 1" in done.stdout
    assert [log.read_text() for log in (tmp_path / "out" / "logs").iterdir()] == ["no compiler\n"] * 3


def test_a_dockerfile_in_the_checkout_gets_the_sources_of_the_commit(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("TVM_MATRIX_CACHE", str(tmp_path / "cache"))
    (repo / "Dockerfile").write_text("FROM scratch\nCOPY patch.py /\n")
    seen = []

    def provision(backend, build, extra, say):
        seen.append((build.ref, (build.context / "patch.py").read_text()))
        raise Unavailable("It did not build.")

    monkeypatch.setattr(type(choose_backend("auto", None)), "provision", provision)
    monkeypatch.setattr(type(choose_backend("auto", None)), "pending_work", lambda *_: None)
    recipe, lines = Recipe(dockerfile=repo / "Dockerfile"), [Lane("relax", "cpu")]
    search = CommitSearch(Checkout(repo), recipe, canaries()[0], lines, Settings(), Progress(), None, None)
    mended, planted, tip = git(repo, "rev-parse", "HEAD~2", "HEAD~", "HEAD").split()
    assert search.run(mended, tip)[lines[0]].kind == "unknown"
    assert seen == [(mended, ""), (planted, PLANTED), (tip, PLANTED)]
