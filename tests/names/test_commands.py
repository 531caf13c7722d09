"""`api`, `scan` and `record-names`, as users call them."""

import json
import shutil
from pathlib import Path

import pytest

from tests.names.calling import call, found, notebook, write
from tvm_matrix.errors import BadInput
from tvm_matrix.names.shipped import releases

pytestmark = pytest.mark.usefixtures("own_folder")
UPGRADE = Path(__file__).with_name("upgrade")
USES_ARITH = "import tvm\ntvm.arith.Analyzer()  # é\n"


def test_api_gives_releases_and_replacements():
    rows = json.loads(
        call("api", "relax.Constant", "tvm.arith", "T.block", "tvm.relax.Constnt", "--json").stdout
    )
    assert [(row["name"], row["releases"][:1], row["releases"][-1:], row["replacement"]) for row in rows] == [
        ("tvm.relax.Constant", ["0.16"], ["0.26"], "tvm.ir.GenericConst"),
        ("tvm.arith", ["0.7"], ["0.26"], "tvm.sym"),
        ("tvm.script.tir.block", ["0.8"], ["0.23"], "tvm.script.tirx.sblock"),
        ("tvm.relax.Constnt", [], [], None),
    ]
    assert rows[-1]["nearest"][0] == "tvm.relax.Constant"


def test_api_says_how_parameters_changed():
    assert call("api", "tvm.relax.call_tir").stdout.splitlines()[1:] == [
        "  0.16 to 0.25: (gvar, args, out_sinfo, tir_vars=)",
        "  0.26, 0.27: (gvar, args, out_ty)",
    ]


def test_a_guess_is_never_a_replacement():
    (row,) = json.loads(call("api", "tvm.relay.nn.relu", "--json").stdout)
    assert (row["replacement"], row["guess"]) == (None, "tvm.relax.op.nn.relu")
    assert "(a guess)" in call("api", "tvm.relay.nn.relu").stdout


def test_a_word_alone_gets_its_full_names():
    first, second = call("api", "BlockBuilder").stdout.splitlines()
    assert first == "BlockBuilder is not the full name of anything in TVM."
    assert second.startswith("  Nearest: tvm.relax.BlockBuilder (0.16 to 0.27)")


def test_scan_lists_what_an_upgrade_breaks_and_where_the_project_resolves():
    shutil.copy(UPGRADE / "serve.txt", "serve.py")
    shutil.copy(UPGRADE / "deploy.txt", "deploy.py")
    write("arith/script.py", "from tvm.arith import Analyzer")
    write("constant/relax.py", "from tvm import relax\nrelax.Constant(1)")
    assert found("serve.py", "arith", "constant") == [
        ("serve.py", None, 2, "tvm.contrib.graph_executor"),
        ("serve.py", None, 3, "tvm.nd.array"),
        ("serve.py", None, 4, '"llvm -mcpu=core-avx2"'),
        ("arith/script.py", None, 1, "tvm.arith.Analyzer"),
        ("constant/relax.py", None, 2, "tvm.relax.Constant"),
    ]
    assert "The whole project resolves on 0.16 to 0.19." in call("scan", ".", "--tvm", "0.19-xtc").stdout


def test_a_guarded_use_is_listed_and_fails_the_scan_only_on_request():
    write("a.py", "import tvm\nif hasattr(tvm, 'nd'):\n    tvm.nd.array")
    assert "a.py:3: (guarded) tvm.nd.array" in call("scan", ".", "--tvm", "0.27").stdout
    assert json.loads(call("scan", ".", "--tvm", "0.27", "--json").stdout) == []
    call("scan", ".", "--tvm", "0.27", "--guarded", status=1)


def test_a_file_that_does_not_parse_is_named_and_the_scan_goes_on():
    write("a.py", "print 'two'")
    write("b.py", USES_ARITH.encode("utf-16"))
    write("c.ipynb", "{")
    write("d.py", USES_ARITH)
    write(".venv/e.py", USES_ARITH)
    done = call("scan", ".", "--tvm", "0.27", status=1)
    assert [line.split()[1] for line in done.stderr.splitlines()] == ["a.py", "b.py", "c.ipynb"]
    assert "resolves" not in done.stdout and "3 paths could not be read" in done.stdout.splitlines()[-1]
    assert found(".") == [("d.py", None, 2, "tvm.arith.Analyzer")]


@pytest.mark.parametrize(
    "content",
    [
        USES_ARITH.encode("utf-8-sig"),
        USES_ARITH.replace("\n", "\r\n").encode(),
        USES_ARITH.replace("\n", "\r").encode(),
        "# coding: latin-1\nimport tvm; tvm.arith.Analyzer('é')".encode("latin-1"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    write("a.py", content)
    assert found("a.py") == [("a.py", None, 2, "tvm.arith.Analyzer")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_notebooks_cells_share_their_imports(encoding):
    cells = "!pip install apache-tvm\nimport tvm as t", "%%bash\nt.relay", "x = (", "\n%time t.nd.array(1)"
    write("a.ipynb", notebook(*cells).encode(encoding))
    assert found("a.ipynb") == [("a.ipynb", 5, 2, "tvm.nd.array")]
    assert "a.ipynb cell 4 does not parse" in call("scan", ".", "--tvm", "0.21", status=2).stderr


def test_annotations_keep_a_files_name_as_text():
    write("a,b::c%.py", USES_ARITH)
    annotation, heading, *_ = call("scan", ".", "--tvm", "0.27", "--github", status=1).stdout.splitlines()
    assert heading == "--fix rewrites these:"
    assert annotation == (
        "::error file=a%2Cb%3A%3Ac%25.py,line=2,title=tvm-matrix scan::"
        "tvm.arith.Analyzer is not in 0.27; use tvm.sym.Analyzer"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["api", "tvm..nd"], "not a dotted name"),
        (["scan", "nowhere", "--tvm", "0.27"], "nowhere does not exist"),
        (["scan", ".", "--tvm", "0.27"], "no Python file or notebook"),
        (["scan", ".", "--tvm", "0.26,0.27"], "takes one build"),
        (["record-names", "mine", "--source", "."], "not a checkout of TVM"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(BadInput, match=message):
        call(*arguments)


def test_a_checkout_is_read_with_the_names_that_its_cpp_registers():
    write("tvm/python/tvm/__init__.py", "from .ops import *\nfrom . import _ffi_api")
    write("tvm/python/tvm/ops.py", "def add(left, right=0): ...\nraise SystemExit('was run')")
    write("tvm/python/tvm/made.py", "import tvm._ffi\ntvm._ffi._init_api('made', __name__)")
    write("tvm/src/made.cc", 'TVM_REGISTER_GLOBAL("made.Thing")')
    call("record-names", "mine", "--source", "tvm")
    write("a.py", "import tvm\ntvm.add(left=1), tvm.made.Thing\ntvm.add(lhs=1), tvm.made.Other")
    assert [row[2:] for row in found("a.py", tvm="mine")] == [(3, "tvm.add(lhs=)"), (3, "tvm.made.Other")]


def test_every_release_has_an_inventory_that_was_imported():
    assert list(releases()) == [f"0.{minor}" for minor in range(7, 28)]
    assert {names.method for names in releases().values()} == {"imported"}
