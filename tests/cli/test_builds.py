import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.environments.packages import declare
from tests.support import read_cells, tvm_matrix
from tvm_matrix.files import PACKAGE, cache_folder
from tvm_matrix.store.cache import Cache

pytestmark = [pytest.mark.tvm, pytest.mark.usefixtures("own_folder")]

TOYS = f"""
    [builds.toy]
    wheels = ["toy"]
    requires = []
    python = "{sys.version_info.major}.{sys.version_info.minor}"
    [builds.missing]
    wheels = ["missing"]
"""


def test_a_failed_build_spares_the_others_and_versions_shows_what_is_ready(index):
    index.add()
    declare(TOYS)
    done = tvm_matrix("build", "--backend=local", "--tvm=missing,toy,0.14", status=3)
    assert "toy: ready (local)" in done.stdout and "0.14: skipped" in done.stdout
    assert "1 of 3 failed: missing" in done.stderr
    rows = {row["id"]: row for row in json.loads(tvm_matrix("versions", "--json").stdout)}
    assert [name for name, row in rows.items() if row["ready"]] == ["toy"]
    assert (rows["0.16"]["date"], rows["0.16"]["frontends"]) == ("2024-04-13", ["relay", "relax"])
    assert (rows["0.10"]["how"], rows["0.19-xtc"]["kind"]) == ("wheels (untested)", "third-party")


def test_lock_moves_a_build_to_the_newest_packages(index):
    index.add()
    declare('locks = "our-locks"' + TOYS)
    tvm_matrix("lock", "--tvm=toy")
    index.add(version="2.0")
    tvm_matrix("lock", "--tvm=toy")
    [lock] = Path("our-locks").iterdir()
    assert "toy==2.0 --hash=sha256:" in lock.read_text()


def test_a_release_that_cannot_be_had_is_a_not_run_column(tmp_path):
    tvm_matrix("run", "--tvm=0.14", "--suite=bugs", "-k", "control-add", "--target=cpu", "--backend=docker")
    cells = read_cells(tmp_path / "reports" / "latest")
    assert cells["bugs/control-add", "0.14", "relax", "cpu"]["outcome"] == "n/a"
    relay = cells["bugs/control-add", "0.14", "relay", "cpu"]
    assert relay["outcome"] == "not-run" and "--tvm 0.14=/path/to/python" in relay["message"]


def test_clean_frees_only_what_is_ours_and_not_in_use(index):
    index.add()
    declare(TOYS)
    tvm_matrix("build", "--backend=local", "--tvm=toy")
    Cache("observations", str).put("ab" * 16, "seen")
    others = [cache_folder() / name for name in ("notes.txt", "environments/mine/x", "logs/a.log", "b/ab/c")]
    for path in others:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    [python] = cache_folder().glob("environments/*~*/bin/python")

    assert "Would remove 2 of 2" in tvm_matrix("clean", "--dry-run").stdout
    with subprocess.Popen([python, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE):
        assert "is using it" in tvm_matrix("clean", "--tvm=toy").stdout
    assert python.exists() and Cache("observations", str).get("ab" * 16)
    tvm_matrix("clean")
    assert not python.exists() and not Cache("observations", str).get("ab" * 16)
    assert all(path.exists() for path in others)


def test_clean_knows_every_folder_of_the_cache():
    sources = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    used = set(re.findall(r'cache_folder\(\) / "(\w+)"', sources))
    samples = {
        "bisections": f"{'a' * 12}/checkout/file",
        "conda": "files/x",
        "environments": f"toy-{'a' * 12}~abcdef/file",
        "locks": f"toy-{'a' * 12}.txt",
        "logs": f"toy-{'a' * 12}.log",
        "models": f"{'a' * 32}/model.onnx",
        "names": f"{'a' * 32}.json.zst",
        "observations": f"aa/.{'a' * 32}.{'b' * 8}.part",
        "pythons": "3.11~abcdef/file",
        "staging": f"{'a' * 32}/files/file",
        "weights": f"{'a' * 32}.bin",
    }
    assert used <= samples.keys()
    paths = [cache_folder() / folder / name for folder, name in samples.items()]
    paths.append(cache_folder() / "staging/tvm-matrix-files-abc/files/file")
    for path in [*paths, cache_folder() / "staging" / ("a" * 32) / "lock"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (0, 0))
    assert "to remove it, give --only locks" in tvm_matrix("clean").stdout
    assert {path.parent.name for path in paths if path.exists()} == {"locks", "names"}
    tvm_matrix("clean", "--only=locks,names")
    assert not any(path.exists() for path in paths)


def test_doctor_says_how_to_mend_each_fault(index):
    declare(f'conda_channel = "{index.url}conda"')
    Path("file").touch()
    index.stop()
    report = tvm_matrix("doctor", status=3, TVM_MATRIX_CACHE="file/cache").stdout
    for remedy in ("Start Docker", "Set TVM_MATRIX_CACHE", "PIP_INDEX_URL", "set conda_channel"):
        assert remedy in report
    assert "GPU" in report and "hunter2" not in report


def test_push_needs_a_registry():
    assert "No registry is set" in tvm_matrix("push", status=2).stderr
