"""`scan` on whole projects: what it reads, what it admits that it did not, and what `--fix` writes."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import tvm_matrix
from tests.names.calling import call, found, notebook, write
from tvm_matrix.names.documents import MOST_CODE

pytestmark = pytest.mark.usefixtures("own_folder")
PROGRAMS = Path(__file__).with_name("upgrade") / "programs"
OLD, NEW = "import tvm\nx = tvm.nd.array('é')\n", "import tvm\nx = tvm.runtime.tensor('é')\n"


def scan(*arguments, status=0):
    return call("scan", "--tvm=0.27", *arguments, status=status)


@pytest.mark.parametrize(
    ("file", "name", "replacement"),
    [
        ("field", ".struct_info", ".ty"),
        ("prim_func", "tvm.script.tir.prim_func", "tvm.script.tirx.prim_func(s_tir=True)"),
        ("string_key", '"tir.is_scheduled"', '"tirx.is_scheduled"'),
        ("class_became_function", "tvm.tir.BufferLoad", "tvm.ir.TensorLoad"),
        ("positional", "tvm.tir.Call", None),
        ("changed_result", "tvm.relax.analysis.well_formed", "tvm.relax.analysis.check_well_formed"),
        ("use", "tvm.nd.array", "tvm.runtime.tensor"),
    ],
)
def test_each_kind_of_change_is_found_and_is_no_finding_on_the_old_release(file, name, replacement):
    path = str(PROGRAMS / f"{file}.py")
    rows = json.loads(scan(path, "--json", status=1).stdout)
    assert (name, replacement) in [(row["name"], row["replacement"]) for row in rows]
    call("scan", path, "--tvm=0.21")


def test_newer_syntax_and_linked_folders_are_read():
    write("elsewhere/a.py", OLD + "type V = list[int]\n")
    write("project/b.py", "import tvm")
    os.symlink("../elsewhere", "project/linked")
    os.symlink(".", "project/loop")
    assert found("project") == [("project/linked/a.py", None, 2, "tvm.nd.array")]
    assert "a link that leads out of the paths given" in scan("project", "--fix", status=1).stdout
    assert Path("elsewhere/a.py").read_text().startswith(OLD)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: write(path, "print 'two'"), "does not parse at line 1"),
        (lambda path: write(path, b"x = '\xe9'\n\n\n'\xe9'"), "does not parse"),
        (lambda path: write(path, "#" * (MOST_CODE + 1)), "is over the limit of 2 MiB"),
        (lambda path: write(path, "type A = " + "[" * 5000), "does not parse"),
        (lambda path: os.symlink("nowhere", path), "cannot be read"),
        (os.mkfifo, "is not a plain file"),
    ],
)
def test_what_was_not_read_fails_the_scan_until_it_is_excluded(make, cause):
    write("good.py", NEW)
    make("bad.py")
    done = scan(".", status=2)
    assert f"bad.py {cause}" in done.stderr and "resolves" not in done.stdout
    assert "What was read resolves on 0.22 to 0.27." in scan(".", "--exclude", "b*.py").stdout


def test_names_are_followed_through_the_projects_modules_and_stay_importable():
    write("src/lib/__init__.py", "from .base import *\nfrom . import base")
    write("src/lib/base.py", "import tvm\nfrom tvm import tir\nfrom lib import *\nzero = tir.const(0)")
    write("tests/use.py", "import lib\nfrom lib import tir\nlib.base.tvm.nd.array, tir.Var, tir.Schedule\n")
    scan(".", "--fix")
    assert "from tvm import tirx as tir\n" in Path("src/lib/base.py").read_text()
    assert Path("tests/use.py").read_text() == (
        "import lib\nfrom lib import tir\nfrom tvm import s_tir\n"
        "lib.base.tvm.runtime.tensor, tir.Var, s_tir.Schedule\n"
    )


def test_uses_are_grouped_and_a_persons_work_has_all_its_places():
    write("a.py", OLD + "tvm.nd.array\ntvm.driver.tvmc\n")
    write("b\x1b\n::error::.py", "import tvm\ntvm.driver.tvmc\n")
    assert scan(".", status=1).stdout.splitlines()[:6] == [
        "--fix rewrites these:",
        "  a.py:2: tvm.nd.array is not in 0.27; use tvm.runtime.tensor (2 uses in 1 file)",
        "",
        "These are left for a person:",
        "  a.py:4: tvm.driver.tvmc is not in 0.27, only in 0.7 to 0.19 (2 uses in 2 files)",
        r"    also b\x1b\n::error::.py:2",
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"# coding: latin-1\n\f\n{text}".rstrip().encode("latin-1"),
    ],
)
def test_a_fixed_file_is_saved_as_it_was(saved):
    write("a.py", saved(OLD))
    os.chmod("a.py", 0o750)
    assert tvm_matrix.scan("a.py", "0.27", fix=True).fixed == (Path("a.py"),)
    assert (Path("a.py").read_bytes(), os.stat("a.py").st_mode & 0o777) == (saved(NEW), 0o750)
    assert tvm_matrix.scan("a.py", "0.27", fix=True).fixed == ()


@pytest.mark.parametrize("layout", [{}, {"indent": 1, "ensure_ascii": False}])
def test_a_notebook_keeps_its_magics_and_its_layout(layout):
    def saved(*cells):
        return json.dumps(json.loads(notebook("!ls é", *cells)), **layout)

    write("a.ipynb", saved("%%time\nfrom tvm import nd, tir", "%time x = nd.array('é')\n!ls\ntir.Schedule"))
    scan("a.ipynb", "--fix")
    assert Path("a.ipynb").read_text() == saved(
        "%%time\nfrom tvm import runtime, s_tir", "%time x = runtime.tensor('é')\n!ls\ns_tir.Schedule"
    )


@pytest.mark.parametrize(
    ("encoding", "head"),
    [("utf-8", ""), ("utf-8-sig", ""), ("latin-1", "# coding: latin-1\n"), ("sjis", "# coding: sjis\n")],
)
def test_the_diff_writes_nothing_and_applies_as_a_patch(encoding, head):
    letter = "表" if encoding == "sjis" else "é"
    old, new = ((head + text).rstrip().replace("é", letter).encode(encoding) for text in (OLD, NEW))
    write("src/a.py", old)
    write("change.patch", scan(".", "--diff", status=1).stdout_bytes)
    assert Path("src/a.py").read_bytes() == old
    subprocess.run(["git", "apply", "change.patch"], check=True)
    assert Path("src/a.py").read_bytes() == new


def test_a_script_with_no_suffix_is_read_if_its_shebang_names_python():
    write("bin/run", f"#!/usr/bin/env python3\n{OLD}")
    write("bin/other", f"#!/bin/sh\n{OLD}")
    os.mkfifo("bin/pipe")
    assert found(".") == [("bin/run", None, 3, "tvm.nd.array")]


def test_a_file_that_cannot_be_written_stays_whole_and_is_named(monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    write("a.py", OLD)
    monkeypatch.setattr(Path, "replace", fail)
    assert "Not rewritten: a.py cannot be written: No space left" in scan(".", "--fix", status=1).stdout
    assert (Path("a.py").read_text(), list(Path().glob(".a.py*"))) == (OLD, [])
