"""One error has one grade and one signature, whatever printed it and however it was pasted."""

import html
import json
import textwrap
from pathlib import Path

import pytest

from tests import made
from tvm_matrix.judge.messages import assess
from tvm_matrix.judge.messages.parsing import parse_log, shows_a_failure
from tvm_matrix.model import Facts

LOGS = Path(__file__).with_name("logs")
PLAIN = (LOGS / "plain.log").read_text()
PASTES = {
    "issue": lambda log: f"It fails for me on 0.21:\n\n```python\n{log}```\n\nIs it a bug? I cannot tell.\n",
    "quoted fence": lambda log: textwrap.indent(f"```\n{log}```\n", "> ") + "\nSame here.\n",
    "no indents": lambda log: "\n".join(line.strip() for line in log.split("\n")),
    "compose": lambda log: textwrap.indent(log, "web-1  | "),
    "buildkit": lambda log: textwrap.indent(log, "#12 3.45 "),
    "gh run view": lambda log: textwrap.indent(log, "test\tRun tests\t2026-01-27T10:11:12.1234567Z "),
    "actions": lambda log: f"{log}Error: Process completed with exit code 1.\n",
    "shell": lambda log: f"(tvm) me@box:~/work$ python repro.py\n{log}(tvm) me@box:~/work$ \n",
    "html": html.escape,
    "json string": lambda log: json.dumps(log)[1:-1],
    "double spaced": lambda log: log.replace("\n", "\n\n"),
    "crlf twice": lambda log: log.replace("\n", "\r\r\n"),
    "windows paths": lambda log: log.replace("/home/me", "C:/Users/me").replace("/", "\\"),
}


def graded(log):
    result = assess(parse_log(log), Facts())
    return result.grade, result.signature, result.essential


@pytest.mark.parametrize("tool", ["plain", "colour", "jenkins", "jupyter", "py313", "pytest"])
def test_each_tools_log_grades_alike(tool):
    result = json.loads(made.command("grade", LOGS / f"{tool}.log", "--json"))
    assert (result["grade"], result["signature"], result["message"]) == (4, *graded(PLAIN)[1:])


@pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)
def test_each_paste_grades_alike(paste):
    assert graded(paste(PLAIN)) == graded(PLAIN)


def test_a_log_with_no_error_gets_no_grade():
    assert "There is no error in" in made.command("grade", LOGS / "noerror.log", status=2)


@pytest.mark.parametrize(
    ("log", "failure"),
    [
        ("12 passed, 0 failed in 3.1s", False),
        ("Compiled with no errors. Max error: 0.0", False),
        ("Segmentation fault (core dumped)", True),
        ("Check failed: a == b (3 vs. 5)", True),
        ("TopK k must be a constant", True),
    ],
)
def test_what_counts_as_an_error(log, failure):
    assert shows_a_failure(parse_log(log)) == failure


@pytest.mark.parametrize("tool", ["rich", "pytest-native"])
def test_an_old_releases_error_with_its_cxx_stack(tool):
    assert graded((LOGS / f"cxx-{tool}.log").read_text()) == graded((LOGS / "cxx-plain.log").read_text())
