"""The forms in which people bring a model, its inputs or a script."""

import gzip
import io
import json
import stat
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made import command
from tests.triage.models import load_onnx
from tvm_matrix.errors import BadInput
from tvm_matrix.programs import script as script_kind
from tvm_matrix.programs.supplied_inputs import read_inputs
from tvm_matrix.triage.intake import archives, issue_text
from tvm_matrix.triage.intake.finding import find_programs
from tvm_matrix.values import to_array

FILES = Path(__file__).with_name("files")
MODEL = onnx.load(FILES / "g.onnx")
SCRIPT = "from tvm import relax\nprint(relax.const(1))\n"


@pytest.fixture
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture
def read(scratch):
    return lambda paths: find_programs(paths, scratch)[0]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "name", ["g.onnx", "g.onnx.gz", "g.onnx.json", "g.onnx.txt", "g.onnx.zip", "printed.textproto"]
)
def test_every_form_gives_the_same_model(read, name):
    (item,) = read([FILES / name])
    assert (item.kind, item.title) == ("onnx", name)
    assert onnx.printer.to_text(onnx.load(item.path)) == onnx.printer.to_text(MODEL)


@pytest.mark.parametrize("name", ["g.onnx.json", "printed.textproto"])
def test_a_model_in_text_may_come_from_windows(read, tmp_path, name):
    (tmp_path / name).write_text((FILES / name).read_text(), encoding="utf-8-sig", newline="\r\n")
    assert onnx.load(read([tmp_path / name])[0].path).graph.node[0].op_type == "Gather"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("lfs.onnx", (FILES / "lfs.onnx").read_bytes(), "a Git LFS pointer"),
        ("m.onnx", b"", "empty"),
        ("m.onnx", b"<!DOCTYPE html><html>", "a web page"),
        ("m.onnx", (FILES / "g.onnx.zip").read_bytes(), "a zip archive"),
        ("m.pt", b"PK\x03\x04", "a PyTorch file"),
        ("x.npy", (FILES / "x.npy").read_bytes(), "Give it with --inputs"),
        ("m.zip", (FILES / "g.onnx.zip").read_bytes()[:90], "cannot be unpacked"),
        ("m.onnx.gz", (FILES / "g.onnx.gz").read_bytes()[:40], "cannot be unpacked"),
        ("m.textproto", (FILES / "printed.textproto").read_bytes()[:200], "in the textproto format"),
        ("m.txt", b"graph g (\n  %x[FLOAT, 4]\n) {\n  return %x\n}", "printable_graph"),
        ("issue.md", SCRIPT.encode("utf-16"), "save it as UTF-8"),
        ("issue.md", b"It crashes.\n```\nSegmentation fault\n```\n", "no script and no ONNX model"),
        ("issue.md", b"```python\nimport tvm\nif x:\nprint(x)\n```\n", "not valid Python"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_is_refused_with_its_cause(read, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read([tmp_path / name])


def test_a_refused_file_exits_2_and_writes_nothing(tmp_path):
    assert "Git LFS pointer" in command("try", FILES / "lfs.onnx", "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_inputs_come_as_npy_pb_a_folder_or_its_zip(tmp_path):
    data = FILES / "test_data_set_0"
    x, i = (onnx.numpy_helper.to_array(onnx.load_tensor(data / f"input_{n}.pb")).tolist() for n in (0, 1))
    archive = zipped(tmp_path / "in.zip", {f"set/{file.name}": file.read_bytes() for file in data.iterdir()})
    for path, wanted in {
        data: {"x": x, "i": i},
        archive: {"x": x, "i": i},
        data / "input_1.pb": {"i": i},
        FILES / "x.npy": {"x": np.load(FILES / "x.npy").tolist()},
    }.items():
        assert {name: array.tolist() for name, array in read_inputs(MODEL, path, {}).items()} == wanted


def test_external_data_is_read_behind_a_link(helper, tmp_path):
    """As in Hugging Face's cache, where both files are links to blobs with other names."""
    text = '<ir_version: 8, opset_import: ["" : 17]> g (float[64] x) => (float[64] y) { y = Mul(x, w) }'
    model, blobs, snapshot = onnx.parser.parse_model(text), tmp_path / "blobs", tmp_path / "snapshot"
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(64, 2, "float32"), "w"))
    blobs.mkdir(), snapshot.mkdir()
    onnx.save(model, blobs / "m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    for number, name in enumerate(["m.onnx", "w.bin"]):
        (snapshot / name).symlink_to((blobs / name).rename(blobs / str(number)))
    subject = load_onnx(helper, snapshot / "m.onnx")
    assert np.array_equal(to_array(subject.answer.outputs[0]), 2 * subject.specimen.inputs["x"])


def test_a_folder_gives_its_programs_and_names_what_it_leaves_out(scratch):
    found, left_out = find_programs([FILES], scratch)
    assert len({item.name for item in found}) == len(found) == 6
    assert {item.test_inputs for item in found} == {FILES / "test_data_set_0"}
    assert [cause.split(": ")[1] for cause in left_out] == [
        "it is a Git LFS pointer, and not the file itself. Fetch that with `git lfs pull`"
    ]


def test_a_folders_helpers_and_readme_are_not_run(read, tmp_path):
    (tmp_path / "bug.py").write_text("import helper\n")
    (tmp_path / "helper.py").write_text(SCRIPT)
    (tmp_path / "other.py").write_text("print(1)\n")
    (tmp_path / "README.md").write_text(f"```python\n{SCRIPT}```\n")
    assert [item.title for item in read([tmp_path])] == ["bug.py"]


def test_a_scripts_zip_goes_with_it(read, tmp_path):
    members = {"bug/check.py": f"{SCRIPT}open('g.onnx')", "bug/g.onnx": MODEL.SerializeToString()}
    (item,) = read([zipped(tmp_path / "bug.zip", members | {"bug/data/0.bin": "x"})])
    script = script_kind.load(item, None)[0].case.program.script
    assert (item.title, set(script.files)) == ("bug.zip", {"g.onnx", "data/0.bin"})


def test_only_the_files_that_a_script_may_read_go_with_it(read, tmp_path):
    for name in ("m.onnx", "m.onnx.data", "in3.npy", "helper.py", "diary.docx", ".token"):
        (tmp_path / name).write_text("")
    (tmp_path / "bug.py").write_text(f"import helper, scipy\n{SCRIPT}open('m.onnx'), open(f'in{{3}}.npy')")
    script = script_kind.load(read([tmp_path / "bug.py"])[0], None)[0].case.program.script
    assert set(script.files) == {"m.onnx", "m.onnx.data", "in3.npy", "helper.py"}
    assert script.packages == ("onnxruntime", "pytest")


@pytest.mark.parametrize("package", ["./here", "x @ https://example.org/x.whl", "--index-url=x", "x.whl"])
def test_with_takes_only_a_package_of_the_index(tmp_path, package):
    (tmp_path / "bug.py").write_text(SCRIPT)
    assert "is not a package" in command("try", tmp_path / "bug.py", f"--with={package}", status=2)


@pytest.mark.parametrize("name", ["../escaped.py", "a/../../escaped.py", "..\\escaped.py", "{}/escaped.py"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name):
    archive = zipped(tmp_path / "a.zip", {name.format(tmp_path): SCRIPT})
    with pytest.raises(BadInput, match="outside"):
        archives.unpack(archive, tmp_path / "inside")
    assert not (tmp_path / "escaped.py").exists()


def test_an_archives_links_are_not_made(tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    zipped(tmp_path / "a.zip", {link: "..", "link/m.py": SCRIPT})
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as tarred:
        member = tarfile.TarInfo("link")
        member.type, member.linkname = tarfile.SYMTYPE, ".."
        tarred.addfile(member)
        tarred.addfile(tarfile.TarInfo("link/m.py"), io.BytesIO())
    for name in ("a.zip", "a.tgz"):
        archives.unpack(tmp_path / name, folder := tmp_path / f"{name}.d")
        assert (folder / "link" / "m.py").is_file() and not (tmp_path / "m.py").exists()


def test_archives_have_limits(read, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_ALWAYS_ALLOWED_BYTES", 2**20)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 3)
    (tmp_path / "zeros.onnx.gz").write_bytes(gzip.compress(bytes(4 * 2**20)))
    (tmp_path / "deep.zip.gz.gz").write_bytes(gzip.compress(gzip.compress(b"PK")))
    zipped(tmp_path / "many.zip", {f"{number}.py": SCRIPT for number in range(4)})
    for name, cause in {
        "zeros.onnx.gz": "more than 1 MiB",
        "deep.zip.gz.gz": "nested",
        "many.zip": "limit of 3 files",
    }.items():
        with pytest.raises(BadInput, match=cause):
            read([tmp_path / name])


@pytest.mark.parametrize(
    "text",
    [
        f"It fails:\n```\nTraceback (most recent call last):\n  import tvm\n```\n```python\n{SCRIPT}```",
        f"<details>\n<summary>script</summary>\n~~~py\n{SCRIPT}~~~\n</details>",
        f"Steps to reproduce\n\n{SCRIPT}\nTriage\nPlease refer to the list of labels.",
        "Quoted:\n\n" + "".join(f"> {line}\n" for line in SCRIPT.splitlines()) + "\nIt fails here too.",
        f"```sh\npython - <<'END'\n{SCRIPT}END\n```",
        "```\n" + "".join(f">>> {line}\n" for line in SCRIPT.splitlines()) + "1\n```",
        "```python\nfrom tvm import relax\n```\nand then\n```python\nprint(relax.const(1))\n```",
    ],
)
def test_the_script_is_found_however_an_issue_holds_it(text):
    (found,) = issue_text.in_markdown(text).scripts
    assert found.split() == SCRIPT.split()


@pytest.mark.parametrize("printed", [str(MODEL), onnx.printer.to_text(MODEL)], ids=["print", "to_text"])
@pytest.mark.parametrize("fence", ["```", ""])
def test_a_model_is_found_in_an_issue(printed, fence):
    (found,) = issue_text.in_markdown(f"The model:\n\n{fence}\n{printed}\n{fence}\n\nIt fails.").models
    assert onnx.printer.to_text(found) == onnx.printer.to_text(MODEL)


@pytest.mark.parametrize(
    "cell",
    [
        "!pip install x\nx = 1",
        "%time x = 1",
        "%%time\nx = 1",
        "files = !ls\nx = 1",
        "! pip install \\\n  x\nx = 1",
        "if True:\n    !./get.sh\nx = 1",
        "$ python3 get.py\nx = 1",
        "len?\nx = 1",
    ],
)
def test_a_notebook_is_the_python_of_its_code_cells(read, tmp_path, cell):
    cells = [{"cell_type": "code", "source": text} for text in (cell, "%%bash\necho no Python")]
    (tmp_path / "n.ipynb").write_text(json.dumps({"cells": cells}))
    exec(read([tmp_path / "n.ipynb"])[0].path.read_text(), names := {})
    assert names["x"] == 1


_PIECES = ["```", "```python", "import tvm", "import onnx", "> ", ">>> ", "  x = (", "if x:", "ir_version: 8"]


@given(st.lists(st.sampled_from([*_PIECES, "}", "\0", "<<E", "E", "It fails.", "\n", "\n", "\n", "\n"])))
def test_whatever_is_found_in_any_text_is_python(pieces):
    for source in issue_text.in_markdown("".join(pieces)).scripts:
        compile(source, "script", "exec")


@pytest.mark.tvm
def test_a_conformance_test_comes_by_its_id_with_its_inputs(read):
    [item] = read([Path("conformance/1.12/test_pow_example")])
    inputs = read_inputs(onnx.load(item.path), item.test_inputs, {})
    assert {name: array.tolist() for name, array in inputs.items()} == {"x": [1, 2, 3], "y": [4, 5, 6]}


@pytest.mark.tvm
@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("test_pow_exam", "Did you mean conformance/1.12/test_pow_example"),
        ("test_powder", "matches no case"),
    ],
)
def test_a_conformance_id_that_cannot_be_tried_says_why(read, test, words):
    with pytest.raises(BadInput, match=words):
        read([Path("conformance/1.12", test)])
