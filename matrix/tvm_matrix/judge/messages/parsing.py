"""This module makes captures from a pasted log, and from lines of JSON."""

import json
import re
from typing import NamedTuple

from pydantic import ConfigDict, ValidationError

from tvm_matrix.errors import BadInput
from tvm_matrix.judge.messages.capture import Capture
from tvm_matrix.judge.messages.facts import derive_facts
from tvm_matrix.judge.messages.pasted import as_python_prints
from tvm_matrix.judge.messages.split import split
from tvm_matrix.model import Facts, Frozen, NodeFacts

_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):", re.M)
_CHAINED = re.compile(r"^(?:During handling of the above|The above exception was).*+\s++(?=Traceback)", re.M)
_ANY_EXCEPTION = re.compile(r"^([A-Za-z_][\w.]{0,120}+)(?:: ?|[ \t]*+$)", re.M)
_NAMED_EXCEPTION = re.compile(r"^([\w.]{0,120}(?:\wError|Exception|Implemented))(?:: ?|[ \t]*+$)", re.M)
# Printed as the interpreter exits, so it follows the exception without being part of it.
_AFTERWARDS = re.compile(r"^(?:\[\d\d:\d\d:\d\d\] \S{1,400}+ Warning|Error converting operator |\$ )", re.M)
_SIGNALS = {
    "SIGSEGV": r"Segmentation fault|!!!!!!! .{0,30}Segfault",
    "SIGABRT": r"^Aborted\b|Fatal Python error: Aborted",
    "SIGFPE": r"Floating[ -]point exception",
    "SIGBUS": r"\bBus error",
    "SIGILL": r"Illegal instruction",
    "SIGKILL": r"^Killed\b",
}
_SHELL_REPORT = re.compile(
    r"^(?:Segmentation fault|Aborted|Floating[ -]point exception|Bus error|Illegal instruction|Killed)"
    r"(?: \(core dumped\)|: \d\d?)?[ \t]*+$",
    re.M,
)
_ERROR_LABEL = re.compile(
    r"(?:error|ERROR|\wError|[Ff]atal|FATAL)\b[:\]]|^Error\b|Check failed|Assert fail", re.M
)
_ERROR_WORDS = re.compile(
    r"\b(?:error|fail|cannot|not\b|no\b|must|should|expect|require|only|invalid|unable|unknown"
    r"|unsupported|undefined|unbound|in(?:compatible|consistent)|mismatch|conflict|missing|out of|however"
    r"|but\b|by zero)|n't",
    re.I,
)
_ALL_IS_WELL = re.compile(
    r"\b(?:0|no|without) (?:errors?|fail\w*+|mismatch\w*+)|\b(?:errors?|fail\w*+)[=:] ?0\b"
    r"|\b(?:max\w*+|mean|abs\w*+|rel\w*+)[ _]error\b",
    re.I,
)
_MAX_BARE_LINES = 8
_OUTPUT_FIELDS = frozenset(Capture.__dataclass_fields__)


class Entry(NamedTuple):
    id: str | int
    capture: Capture
    facts: Facts


class _Facts(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    op: str | None = None
    names: tuple[str, ...] | None = None
    values: tuple[str, ...] | None = None
    line: int | None = None


class _Line(Frozen):
    """Grading sees only these fields of a line, so a label in the file cannot sway it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | int
    exception_type: str | None = None
    exception_text: str | None = None
    traceback: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    signal: str | None = None
    facts: _Facts | None = None
    nodes: tuple[NodeFacts, ...] | None = None


def parse_captures(text: str) -> list[Entry]:
    """Reads a capture from each line of JSON, and skips blank lines."""
    lines = re.split(r"\r\n?|\n", text)
    return [_entry(line, number) for number, line in enumerate(lines, 1) if line.strip()]


def _entry(text: str, number: int) -> Entry:
    try:
        line = _Line.model_validate(json.loads(text))
    except (ValidationError, RecursionError) as error:
        problem = error.errors()[0] if isinstance(error, ValidationError) else None
        if problem and problem["loc"]:
            raise BadInput(f"line {number}: {problem['loc'][0]}: {problem['msg']}.") from None
        raise BadInput(f"line {number} is not a JSON object with a capture's fields.") from None
    except ValueError as error:
        reason = getattr(error, "msg", error)
        raise BadInput(f"line {number} is not JSON ({reason}). Write one whole object a line.") from None
    if not line.model_fields_set & _OUTPUT_FIELDS:
        raise BadInput(f"line {number} has none of the fields {', '.join(sorted(_OUTPUT_FIELDS))}.")
    capture = Capture(**line.model_dump(include=set(_OUTPUT_FIELDS), exclude_none=True))
    if line.facts is None:
        return Entry(line.id, capture, derive_facts(capture, line.nodes or ()))
    return Entry(line.id, capture, Facts(**line.facts.model_dump(exclude_none=True)))


def parse_log(text: str) -> Capture:
    """Finds the exception and the signal in a terminal's output. The rest counts as stderr."""
    text = as_python_prints(text)
    signal = next((name for name, report in _SIGNALS.items() if re.search(report, text, re.M)), None)
    text = _SHELL_REPORT.sub("", text)
    first = _TRACEBACK.search(text)
    if first:
        last = max((chained.end() for chained in _CHAINED.finditer(text)), default=first.start())
        raised = _ANY_EXCEPTION.search(text, last)
    else:
        raised = _NAMED_EXCEPTION.search(text)
    if not raised:
        return Capture(stderr=text, signal=signal)
    start = first.start() if first else raised.start()
    afterwards = _AFTERWARDS.search(text, raised.end())
    end = afterwards.start() if afterwards else len(text)
    return Capture(
        exception_type=raised[1],
        exception_text=text[raised.end() : end].strip(),
        traceback=text[start:end],
        stderr=text[:start] + text[end:],
        signal=signal,
    )


def shows_a_failure(capture: Capture) -> bool:
    """With no exception or signal, a log needs an error's label, and a bare message an error's words."""
    if capture.exception_type or capture.signal:
        return True
    text = _ALL_IS_WELL.sub("", capture.stderr)
    bare = len(text.strip().split("\n")) <= _MAX_BARE_LINES
    said = (_ALL_IS_WELL.sub("", one.text) for one in split(capture).diagnostics if one.source != "warning")
    return bool(_ERROR_LABEL.search(text) or (bare and any(map(_ERROR_WORDS.search, said))))
