"""This module has the command `grade`, for messages that were captured elsewhere."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tvm_matrix.errors import BadInput

if TYPE_CHECKING:
    from tvm_matrix.judge.messages import Assessment

_FACTS = "What a good message would mention (for a log)"
_MET = {True: "yes", False: "no", None: "n/a"}


def grade(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A pasted log, - for standard input, or a .jsonl of captures."),
    ],
    op: Annotated[str | None, typer.Option(help="The operator at fault.", rich_help_panel=_FACTS)] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(help="A node or variable at fault. Repeatable.", rich_help_panel=_FACTS),
    ] = None,
    value: Annotated[
        list[str] | None,
        typer.Option(help="An offending or expected value. Repeatable.", rich_help_panel=_FACTS),
    ] = None,
    line: Annotated[
        int | None, typer.Option(min=1, help="The faulty line of your program.", rich_help_panel=_FACTS)
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a log's grade as JSON.")] = False,
) -> None:
    """Grade TVM's error messages from 0 to 4. Needs no TVM."""
    from tvm_matrix.judge.messages import assess
    from tvm_matrix.judge.messages.parsing import parse_captures, parse_log, shows_a_failure
    from tvm_matrix.model import Facts

    text = _read(file)
    facts = Facts(op=op, names=tuple(name or ()), values=tuple(value or ()), line=line)
    if file.suffix.lower() in (".jsonl", ".ndjson") or text.lstrip().startswith('{"'):
        if facts != Facts():
            raise BadInput("--op, --name, --value and --line are for a log. A capture has its own `facts`.")
        try:
            entries = parse_captures(text)
        except BadInput as error:
            raise BadInput(f"{file}: {error}") from None
        for entry in entries:
            typer.echo(_json(entry.id, assess(entry.capture, entry.facts)))
    else:
        capture = parse_log(text)
        if not shows_a_failure(capture):
            raise BadInput(f"There is no error in {file}: no exception, crash or error message to grade.")
        assessment = assess(capture, facts)
        typer.echo(_json(str(file), assessment) if as_json else _table(assessment))


def _read(file: Path) -> str:
    try:
        data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from None
    text = data.decode(json.detect_encoding(data), "replace")
    if "\0" in text[:1000]:
        raise BadInput(f"{file} is not text. Give a log, or a .jsonl file of captures.")
    if not text.strip():
        raise BadInput(f"{file} is empty. Give a log, or a .jsonl file of captures.")
    return text


def _json(id: str | int, assessment: Assessment) -> str:
    return json.dumps(
        {
            "id": id,
            "grade": assessment.grade,
            "message": assessment.essential,
            "credit": assessment.credit,
            "signature": assessment.signature,
            "criteria": [criterion.model_dump() for criterion in assessment.criteria],
        }
    )


def _table(assessment: Assessment) -> str:
    from tvm_matrix.judge.messages import GRADES

    credit = " The message is from onnx's checker, not from TVM." if assessment.credit == "onnx" else ""
    rows = (f"  {c.name:<11}{_MET[c.met]:<5}{c.evidence}" for c in assessment.criteria)
    heading = f"Grade {assessment.grade} of 4: {GRADES[assessment.grade]}.{credit}"
    return "\n".join([heading, assessment.essential, "", *rows, "", f"Signature {assessment.signature}"])
