import contextlib
import os
import unicodedata

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made import command
from tests.support import write_case
from tvm_matrix.errors import BadInput
from tvm_matrix.programs.kinds import freeze_folder
from tvm_matrix.suites.select import select_cases
from tvm_matrix.values import from_value

HEADER = '<ir_version: 7, opset_import: ["" : 13]>\n'
RELU = HEADER + "g (float[n,3] x) => (float[n,3] y) { y = Relu(x) }"
PROGRAM = "def build(): ..."
TOML = 'title = "Größe"\nexpect = "match"\n[inputs]\nx = { data = [[-1, 2, 3]] }\n'


def freeze(folder, toml=TOML, **files):
    return freeze_folder(write_case(folder, toml, **(files or {"model_onnxtxt": RELU})), "mine/case")[0]


def test_onnxruntime_gives_the_expected_outputs(tmp_path):
    assert from_value(freeze(tmp_path).expectation.outputs[0]).tolist() == [[0, 2, 3]]


def test_a_binary_model_equals_its_text(tmp_path):
    binary = write_case(tmp_path / "binary", TOML)
    onnx.save(onnx.parser.parse_model(RELU), binary / "model.onnx")
    assert freeze_folder(binary, "mine/case") == [freeze(tmp_path / "text")]


def test_inputs_that_are_left_out_are_seeded(tmp_path):
    first, second = (freeze(tmp_path / name, 'title = "t"\n[dims]\nn = 5') for name in "ab")
    assert first == second
    assert first.program.inputs[0].value.shape == (5, 3)


def test_static_hides_symbolic_dimensions_from_tvm(tmp_path):
    assert (
        freeze(tmp_path / "a", "static = true\n" + TOML).program.model != freeze(tmp_path / "b").program.model
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: (
            text.replace("title", "Title").replace("match", "MATCH").replace("inputs", "Inputs").encode()
        ),
    ],
    ids=["bom", "crlf", "letter case"],
)
def test_files_as_people_save_them_give_the_same_case(tmp_path, save):
    folder = tmp_path / "données 测试"
    folder.mkdir()
    (folder / "Case.TOML").write_bytes(save(TOML))
    (folder / "Model.onnxtxt").write_bytes(save(RELU))
    assert freeze_folder(folder, "mine/case") == [freeze(tmp_path / "clean")]


def test_ids_come_from_folders(tmp_path):
    for path in ("flat", "deep/er/one", unicodedata.normalize("NFD", "é")):
        write_case(tmp_path / "mine" / path, model_onnxtxt=RELU)
    cases = select_cases(["mine", "DEEP"], case_roots=[tmp_path / "mine"])
    assert {case.info.id for case in cases} == {"mine/flat", "deep/er/one", "mine/é"}


@pytest.mark.parametrize(
    ("toml", "files", "said"),
    [
        ('titel = "t"', {}, "unknown key 'titel'. Did you mean 'title'?"),
        ("tags = []", {}, "'title' is required"),
        ('title = "t"\nexpect = "rejct"', {}, "Did you mean 'reject'?"),
        ('title = "t"\nexpect = "reject"\nreason = "("', {}, "not a valid regular expression"),
        ('title = "t"\n[inputs]\nxx = { data = [1] }', {}, "no input 'xx'. Did you mean 'x'?"),
        ('title = "t"\n[inputs]\nx = { dtype = "flaot32" }', {}, "Did you mean 'float32'?"),
        ('title = "t"\n[inputs]\nx = { dtype = "int32", data = [1.5] }', {}, "does not fit int32"),
        (
            'title = "t"\n[inputs]\nx = { shape = [9, 9] }',
            {},
            r"shape \[9, 9\], and the model takes \[n, 3\]",
        ),
        ('title = "t"\n[inputs]\nx = { shape = [1000000, 1000000] }', {}, "past the limit"),
        ('title = "t"\n[inputs]\nx = { file = "../x.npy" }', {}, "inside the case's folder"),
        ('title = "t"\n[tune]\ntrials = 4\nplan_size = 8', {}, "cost model is never used"),
        ('title =\xa0"t"', {}, r"line 1, column 8\): 'title =\\xa0"),
        (TOML, {"model_onnxtxt": ""}, "the file is empty"),
        ("title = " + "[" * 5000, {}, "nested too deeply|not valid TOML"),
        ('title = "t"', {"model_onnxtxt": "g (float"}, "model.onnxtxt: not a readable ONNX model"),
        ('title = "t"', {"model_onnx": "hello"}, "model.onnx: not a"),
        ('title = "t"', {"modle_onnx": ""}, "Did you mean 'model.onnx'?"),
        ('title = "t"', {"relax_py": PROGRAM}, "needs an expected.py"),
        ('title = "t"', {"relax_py": "def biuld(): ..."}, "must define build"),
        ('title = "t"', {"relax_py": "def ("}, "relax.py: not valid Python"),
        ('title = "t"', {"relax_py": PROGRAM, "model_onnxtxt": RELU}, "has one program"),
        (
            'title = "t"',
            {"relax_py": PROGRAM, "expected_py": "import tvm\ndef expected(): ..."},
            "cannot import TVM",
        ),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_case_names_the_file_and_the_cause(tmp_path, toml, files, said):
    with pytest.raises(BadInput, match=said.replace("?", "[?]")) as refusal:
        freeze(tmp_path, toml, **files)
    assert str(tmp_path) in str(refusal.value)


def test_an_oracle_that_crashes_does_not_take_the_host_along(tmp_path):
    write_case(tmp_path / "boom", relax_py=PROGRAM, expected_py="import os\ndef expected(): os.abort()")
    with pytest.raises(BadInput, match="boom: the oracle crashed with SIGABRT"):
        select_cases(keyword="boom", case_roots=[tmp_path])


def test_a_changed_data_file_changes_the_case(tmp_path):
    folder = write_case(
        tmp_path / "mine" / "npy", 'title = "t"\n[inputs]\nx = { file = "x.npy" }', model_onnxtxt=RELU
    )
    digests = set()
    for value in (1, 2):
        np.save(folder / "x.npy", np.full((1, 3), value, "float32"))
        digests.add(select_cases(["mine"], case_roots=[folder])[0].info.digest)
    assert len(digests) == 2


VALUES = st.sampled_from(
    ["1", "-1", "nan", "1e99", '"x"', '""', "[]", "[[1], 2]", '["a"]', "{}", "true", "1979-05-27"]
)
KEYS = st.sampled_from(
    [
        *("expect", "reason", "rtol", "timeout", "tags", "frontends", "dims", "dims.n", "inputs", "inputs.x"),
        *(f"inputs.x.{key}" for key in ("data", "shape", "low", "high", "dtype", "file")),
        *("facts.values", "facts.relay", "symptom.outcome", "tune.trials"),
    ]
)


@given(st.dictionaries(KEYS, VALUES, max_size=3), st.text(max_size=4))
def test_any_case_file_is_read_or_refused(tmp_path_factory, entries, noise):
    toml = 'title = "t"\n' + "".join(f"{key} = {value}\n" for key, value in entries.items())
    for text in (toml, toml + noise):
        with contextlib.suppress(BadInput):
            assert freeze(tmp_path_factory.mktemp("fuzz"), text).info.title == "t"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--tvm", "0.27-xtx"], "Did you mean"),
        (["--tvm", "mine=/no/such/python"], "/no/such/python does not exist"),
        (["--suite", "bgs"], "Did you mean 'bugs'?"),
        (["--frontend", "relex"], "Did you mean 'relax'?"),
        (["--target", "gpu"], "Choices: cpu, cuda"),
        (["--backend", "dokcer"], "Did you mean 'docker'?"),
        (["-k", "min-too-constants"], "Did you mean 'min-two-constants'?"),
        (["-k", "gemm-4x4-tune", "--frontend", "relax"], "No selected case runs on relax"),
        (["--shard", "0/3"], "from 1 to N"),
        (["--timeout", "nan"], "positive"),
        (["--cases", "nowhere"], "nowhere does not exist"),
        (["-k", "control-add", "--out", "/dev/null/x"], "Cannot write to the folder"),
    ],
)
def test_bad_arguments_exit_2_before_anything_is_installed(tmp_path, own_folder, arguments, said):
    assert said in command("run", *arguments, status=2)
    assert not (tmp_path / "cache" / "environments").exists()


def test_a_folder_whose_name_is_not_text_is_refused(tmp_path):
    write_case(tmp_path / "mine" / os.fsdecode(b"zo\xeb"))
    with pytest.raises(BadInput, match="not text in this locale"):
        select_cases(["mine"], "", [tmp_path / "mine"])
