"""A case is never stale, and TVM is never handed what its model does not take."""

import numpy as np
import pytest

from tests.suites.test_case_files import HEADER, RELU, freeze
from tests.support import write_case
from tvm_matrix.errors import BadInput
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.options import RunOptions
from tvm_matrix.runner.outside_reads import may_read_outside
from tvm_matrix.suites.select import select_cases
from tvm_matrix.values import from_value

FROM_FILE = 'title = "t"\n[inputs]\nx = { file = "x.npy" }'
EXPECTED = "def expected(*inputs): return inputs[0]"
IMPORTING = """
    import pathlib, sys
    sys.path.insert(0, str(pathlib.Path(__file__).parents[2] / "{}"))
    import myref
    def expected(x): return myref.VALUE
"""
READING = """
    import onnx, pathlib
    def build(): return onnx.parser.parse_model((pathlib.Path(__file__).parents[2] / "net.txt").read_text())
"""


def test_files_outside_the_folder_are_read_again(tmp_path, own_folder):
    for name in "ab":
        write_case(tmp_path / "own" / name, model_onnxtxt=RELU, expected_py=IMPORTING.format(name))
        (tmp_path / name).mkdir()
    write_case(tmp_path / "own" / "c", model_py=READING)
    for a, b, operator in ((1, 2, "Relu"), (3, 4, "Tanh")):
        (tmp_path / "a" / "myref.py").write_text(f"VALUE = {a}")
        (tmp_path / "b" / "myref.py").write_text(f"VALUE = {b}")
        (tmp_path / "net.txt").write_text(RELU.replace("Relu", operator))
        cases = select_cases(["own"], case_roots=[tmp_path / "own"])
        assert [from_value(case.expectation.outputs[0]) for case in cases[:2]] == [a, b]
        assert cases[2].info.operators == (operator,)


def test_no_cache_makes_a_case_again(tmp_path, own_folder, monkeypatch):
    write_case(tmp_path / "own" / "a", model_onnxtxt=RELU)
    made = []
    monkeypatch.setattr(Isolated, "call", lambda *_: made.append(1) or [freeze(tmp_path / "other")])
    for no_cache, count in ((False, 1), (False, 1), (True, 2)):
        RunOptions(suite=["own"], cases=[tmp_path / "own"], no_cache=no_cache).selected_cases()
        assert len(made) == count


@pytest.mark.parametrize(
    ("source", "attached", "outside"),
    [
        ("import sys; sys.path.append('/srv/layers')", False, True),
        ("open(f'/data/{name}.npy')", False, True),
        ("os.path.join('/', 'data')", False, True),
        ("open('/tmp/log', 'a').write('1'); Path('/tmp/done').touch()", False, False),
        ("import our_layers", True, True),
        ("import our_layers", False, False),
        ("'See https://example.org/a, 1 / 2'  # /tmp\nfrom tvm.script import relax", True, False),
    ],
)
def test_a_program_that_may_read_other_files_is_known(source, attached, outside):
    assert may_read_outside(source, attached) == outside


def test_a_big_endian_file_gives_the_same_case(tmp_path):
    cases = []
    for order in "<>":
        folder = write_case(tmp_path / str(len(cases)))
        np.save(folder / "x.npy", np.array([[-1, 2, 3]], f"{order}f4"))
        cases.append(freeze(folder, FROM_FILE))
    assert cases[0] == cases[1]


@pytest.mark.parametrize("files", [{}, {"expected_py": EXPECTED}], ids=["onnxruntime", "expected.py"])
@pytest.mark.parametrize(
    ("array", "said"),
    [
        (np.ones((2, 3)), "is float64, and the model takes float32"),
        (np.ones((2, 3, 1), "float32"), "the model takes .n, 3."),
        (np.ones((1, 3), "float32"), "dimension 'n' is 1 in input 'x', and 2 in 'z'"),
    ],
)
def test_inputs_must_fit_the_model_unless_the_case_is_invalid(tmp_path, files, array, said):
    model = HEADER + "g (float[n,3] x, float[n,3] z) => (float[n,3] y) { y = Add(x, z) }"
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(BadInput, match=said):
        freeze(tmp_path, FROM_FILE, model_onnxtxt=model, **files)
    assert freeze(tmp_path, f'expect = "reject"\n{FROM_FILE}', model_onnxtxt=model).info.invalid


HUGE = "import numpy as np\ndef expected(s): return np.broadcast_to(0.0, (90000, 90000))"


@pytest.mark.parametrize(
    "files",
    [
        {"model_onnxtxt": HEADER + "g (int64[2] s) => (float[a,b] y) { y = ConstantOfShape(s) }"},
        {"relax_py": "def build(): ...", "expected_py": HUGE},
    ],
    ids=["model", "expected.py"],
)
def test_an_output_past_the_limit_is_refused_before_it_is_made(tmp_path, files):
    with pytest.raises(BadInput, match=r"output of \[90000, 90000\] is past the limit of 256 MiB"):
        freeze(tmp_path, 'title = "t"\n[inputs]\ns = { dtype = "int64", data = [90000, 90000] }', **files)
