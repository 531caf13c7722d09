"""What `--fix` must leave as it is, and that it says so."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tvm_matrix
from tests.names.calling import call, notebook, write
from tvm_matrix.names.fixable import is_fixable
from tvm_matrix.names.merged import merged_into
from tvm_matrix.names.scan import scan_source
from tvm_matrix.names.shipped import releases
from tvm_matrix.names.table import table

pytestmark = pytest.mark.usefixtures("own_folder")
TARGET = 'import tvm\nT = "llvm -mcpu=x"\ntvm.target.Target(T)\n'
MERGED = "tvm.relax.Call and tvm.tirx.Call are now one class"


def scan(*arguments, status=1):
    return call("scan", ".", "--tvm=0.27", *arguments, status=status)


def is_anything_promised():
    return any(is_fixable(one) for _, one in tvm_matrix.scan(".", "0.27").missing)


_BEFORE = ["", "%time ", "%timeit ", "%timeit -n 10 -r2 ", "%prun -s time ", "r = %timeit -o ", "x = %time ",
           "%time x = ", "%time  é = 'é'; ", "if 1:\n    %timeit ", "if 1:\n\tx = %time "]  # fmt: skip
_CODE = ["arith.Analyzer()", "tvm.arith.Analyzer()  # é", "f('é', arith.Analyzer)", "print(1)"]
_LINES = st.builds(str.__add__, st.sampled_from(_BEFORE), st.sampled_from(_CODE)) | st.sampled_from(
    ["!ls é", "files = !ls", "%matplotlib inline", "len?", "# %time", "pip install x"]
)
_CELLS = st.tuples(st.sampled_from(["", "%%time\n", "%%capture out\n"]), st.lists(_LINES, max_size=4))


@given(st.lists(_CELLS, max_size=3), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_rewrite_changes_no_text_outside_its_edits(cells, newline, is_taken):
    sources = [(head + "\n".join(lines)).replace("\n", newline) for head, lines in cells]
    imports = "import tvm\nfrom tvm import {}\narith.Analyzer" + "\nsym = 1" * is_taken
    write("a.ipynb", notebook(imports.format("arith"), *sources))
    tvm_matrix.scan("a.ipynb", "0.27", fix=True)
    old = r"(?<=tvm\.)arith" if is_taken else "arith"
    first, *others = (re.sub(old, "sym", source) for source in (imports, *sources))
    assert Path("a.ipynb").read_text() == notebook(
        first.format("sym as arith" if is_taken else "sym"), *others
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ipynb", notebook("%time from tvm import dlight, te\ndlight.gpu").encode(), "words in cell 2"),
        ("a.py", b"# coding: cp932\nimport tvm\ntvm.arith  # \xfa\x54\n", "when saved as cp932"),
    ],
)
def test_a_file_whose_other_text_would_change_is_left_and_named(name, content, cause):
    write(name, content)
    said = scan("--fix").stdout
    assert Path(name).read_bytes() == content
    assert cause in said and "--fix rewrites these" not in said


@pytest.mark.parametrize(
    "cell", ["%memit a.Analyzer()", "%%timeit x = tvm.f()\nx", "%%unknown\na.Analyzer()"]
)
def test_a_magic_that_hides_a_call_of_tvm_is_named(cell):
    write("a.ipynb", notebook("from tvm import sym as a\n%cd tvm.git\n!python -c 'tvm.f()'", cell))
    done = scan(status=2)
    assert re.findall(r"cell (\d) calls TVM", done.stderr) == ["3"] and "resolves" not in done.stdout


@pytest.mark.parametrize(
    ("source", "other", "reason"),
    [
        ("from tvm import tirx\nisinstance(x, tirx.Call)", "", MERGED),
        ("from tvm import relax, tirx\n{tirx.Call: 1, relax.Call: 2}", "", MERGED),
        ("from tvm.tirx import Call\nclass Mine(Call): ...", "", MERGED),
        ("from tvm.tirx import Call", "from a import Call", "another file imports Call"),
        ("from tvm import relax\n{relax.TensorStructInfo, relax.TensorType}", "", "are now one class"),
        (TARGET + "print('for ' + T)", "", "used as a string"),
        (TARGET + "T += ' -g'", "", "used as a string"),
        (TARGET + "def f(): return f'{T}'", "", "used as a string"),
        (TARGET, "import a\na.T.split()", "another file imports T"),
        (TARGET, "from a import *", "another file imports T"),
        ("from tvm import tirx\ntirx.Call(*a)", "", "the arguments of tvm.tirx.Call have moved"),
        ("from tvm import tirx\ntirx.Call(**a)", "", "the arguments of tvm.tirx.Call have moved"),
        ("from tvm.tirx import Call\nCall('int32', *a)", "", "its arguments have moved too"),
        ("from tvm.relax import Constant", "from a import Constant\nisinstance(1, Constant)", "another file"),
        ("from tvm.relax import Constant\n__all__ = ['Constant']", "", "its successor"),
        ("from tvm.relax import Constant\ntry: Constant(1)\nexcept Exception: pass", "", "its successor"),
    ],
)
def test_what_is_not_sure_is_left_for_a_person_and_never_promised(source, other, reason):
    write("a.py", source)
    write("b.py", other)
    assert not any(row["fixable"] for row in json.loads(scan("--json").stdout) if row["file"] == "a.py")
    scan("--fix")
    assert Path("a.py").read_text() == source
    assert reason in scan().stdout.partition("These are left for a person:")[2]
    assert not is_anything_promised()


def test_a_variable_keeps_its_name_for_a_cell_that_was_not_read():
    write("a.ipynb", notebook("from tvm import arith\narith.Analyzer", "%memit arith.Analyzer()"))
    scan("--fix", status=2)
    wanted = notebook("from tvm import sym as arith\narith.Analyzer", "%memit arith.Analyzer()")
    assert Path("a.ipynb").read_text() == wanted


def test_unpacked_arguments_are_no_obstacle_where_no_parameter_moved():
    write("a.py", "import tvm\ntvm.arith.detect_linear_equation(*a, **b)")
    scan("--fix", status=0)
    assert Path("a.py").read_text() == "import tvm\ntvm.sym.detect_linear_equation(*a, **b)"


def test_an_import_that_can_go_is_said_in_words_and_goes():
    write("a.py", "from tvm import TVMError\nraise TVMError()")
    assert "tvm.TVMError is not in 0.27; its import can go" in scan().stdout
    scan("--fix", status=0)
    assert Path("a.py").read_text() == "raise Exception()"


def test_a_merged_class_that_keeps_its_name_stays_a_doubt_after_its_package_is_renamed():
    write("a.py", "from tvm import tir\nisinstance(x, tir.Var), tir.Var('i', 'int32')")
    assert "tvm.tirx.Var now matches more objects" in scan("--fix", status=0).stdout
    assert scan_source("import tvm\nisinstance(x, tvm.ir.Var)", releases()["0.27"]) == []
    assert scan_source("import tvm\nisinstance(x, tvm.tirx.Var)", releases()["0.25"]) == []


def test_each_merged_class_of_the_table_was_once_apart():
    for new, olds in table().merged.items():
        assert {merged_into(old, releases()["0.27"]) for old in olds} == {new}
        assert len({releases()["0.25"].lookup(old).home for old in olds}) == len(olds)


def test_nothing_is_still_promised_after_a_fix():
    for program in (Path(__file__).with_name("upgrade") / "programs").glob("*.py"):
        write(program.name, program.read_bytes())
    assert is_anything_promised()
    tvm_matrix.scan(".", "0.27", fix=True)
    assert not is_anything_promised()
