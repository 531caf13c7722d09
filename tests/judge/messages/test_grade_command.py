import json
import textwrap

import pytest

from tests.support import tvm_matrix
from tvm_matrix.errors import BadInput
from tvm_matrix.judge.messages import assess
from tvm_matrix.judge.messages.parsing import parse_captures, parse_log

GOOD = {
    "id": "good",
    "exception_type": "ValueError",
    "exception_text": "Add cannot broadcast offset: its size is 37, and 53 is needed",
    "facts": {"op": "Add", "names": ["offset"], "values": [37, 53], "line": None},
    "grade": 0,
}
CRASH = {"id": 2, "exception_type": None, "signal": "SIGSEGV", "grade": "never read"}


def as_log(capture):
    shell = "Segmentation fault (core dumped)\n" if capture.signal else ""
    return capture.stdout + capture.stderr + capture.traceback + shell


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_captures_gives_one_object_a_line(tmp_path, encoding):
    file = tmp_path / "captures.jsonl"
    file.write_text(f"{json.dumps(GOOD)}\r\n\r\n{json.dumps(CRASH)}", encoding=encoding)
    lines = map(json.loads, tvm_matrix("grade", file).stdout.splitlines())
    assert [(line["id"], line["grade"]) for line in lines] == [("good", 4), (2, 0)]


def test_a_pasted_log_is_shown_with_its_criteria(tmp_path, real):
    file = tmp_path / "log.txt"
    file.write_text(as_log(real["starter/onnx_add_shape@0.25.0.post1/onnx-relax"].capture))
    lines = tvm_matrix("grade", file, "--value", "5", "--value", "7", "--name", "offset").stdout.splitlines()
    assert lines[0].startswith("Grade 3 of 4")
    assert lines[1].startswith("In Op(relax.add), the first input shape at dim 1 is 5")
    assert [line.split()[:2] for line in lines[5:9]] == [
        ["values", "yes"],
        ["place", "yes"],
        ["deliberate", "yes"],
        ["readable", "no"],
    ]


@pytest.mark.parametrize(
    "paste",
    [
        lambda log: log,
        lambda log: log.replace("\n", "\r\n"),
        lambda log: f"```text\n{log}```\n",
        lambda log: textwrap.indent(log, "    "),
        lambda log: textwrap.indent(log, "> "),
        lambda log: textwrap.indent(log, "2026-01-27T10:11:12.1234567Z "),
    ],
    ids=["plain", "crlf", "fenced", "indented", "quoted", "ci"],
)
def test_a_paste_grades_like_its_capture(real, paste):
    for id, entry in real.items():
        if id.startswith("starter/"):
            assert assess(parse_log(paste(as_log(entry.capture))), entry.facts) == assess(*entry[1:]), id


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("{oops", "line 2 is not JSON"),
        ("[1]", "line 2 is not a JSON object"),
        ('{"stderr": "x"}', "line 2: id: Field required"),
        ('{"id": "a", "stderr": []}', "line 2: stderr: Input should be a valid string"),
        ('{"id": "a", "text": "x"}', "line 2 has none of the fields exception_text"),
    ],
)
def test_a_bad_line_is_named(line, problem):
    with pytest.raises(BadInput, match=problem):
        parse_captures(f"{json.dumps(GOOD)}\n{line}")


@pytest.mark.parametrize(
    ("content", "problem"),
    [(None, "No such file"), (b" \n", "is empty"), (b"\x7fELF\2\1\0\0", "is not text")],
)
def test_a_bad_file_is_bad_input(tmp_path, content, problem):
    file = tmp_path / "log"
    if content:
        file.write_bytes(content)
    assert problem in " ".join(tvm_matrix("grade", file, status=2).stderr.split())
