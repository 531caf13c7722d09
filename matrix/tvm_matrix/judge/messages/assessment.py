"""This module grades a capture by its best single diagnostic."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from tvm_matrix.judge.messages.capture import Capture
from tvm_matrix.judge.messages.criteria import Reading
from tvm_matrix.judge.messages.facts import operator_in
from tvm_matrix.judge.messages.signature import signature
from tvm_matrix.judge.messages.split import Diagnostic, split
from tvm_matrix.judge.messages.text import shorten
from tvm_matrix.model import Criterion, Facts

GRADES = (
    "nothing usable",
    "internal detail only",
    "the kind of fault",
    "the fault with its values or operator",
    "the fault, its values and its place, readably",
)
MAX_ESSENTIAL = 300
_OPERANDS = re.compile(r"\([^()]{1,60} vs\. [^()]{1,60}\)")


@dataclass(frozen=True)
class Assessment:
    grade: int
    criteria: tuple[Criterion, ...]
    essential: str
    credit: Literal["tvm", "onnx"]
    signature: str


# A case often fails in the same words on both targets, and on the next build.
@lru_cache(maxsize=64)
def assess(capture: Capture, facts: Facts, valid: bool = False) -> Assessment:
    """`valid` is for a program that an oracle has run, so that no fault can be in it."""
    output = split(capture)
    readings = [Reading(diagnostic, output, capture, facts, valid) for diagnostic in output.diagnostics]
    readings = [reading for reading in readings if _bears_on_failure(reading)]
    # Of equals, the first wins: the exception before the streams, TVM before onnx.
    best = max(readings, key=lambda reading: (reading.grade, reading.diagnostic.is_fatal), default=None)
    fatal = max((r for r in readings if r.diagnostic.is_fatal), key=lambda r: r.grade, default=None)
    cause = fatal or (None if capture.exception_name == "AssertionError" else best)
    if best is None:
        best = Reading(Diagnostic("", "exception"), output, capture, facts)
    traces = capture.exception_type or output.stream_frames or output.converting or best.sentence.condition
    silent = best.grade == 1 and not (traces or (best.text and capture.signal))
    return Assessment(
        grade=0 if silent else best.grade,
        criteria=best.criteria(),
        essential=shorten(_essential(best), MAX_ESSENTIAL),
        credit="onnx" if best.diagnostic.source == "checker" or best.diagnostic.relayed else "tvm",
        signature=signature(cause.diagnostic if cause else None, capture, facts),
    )


def _bears_on_failure(reading: Reading) -> bool:
    """A warning counts if it mentions the facts, or is all that was said before a crash."""
    if reading.diagnostic.source != "warning":
        return True
    mentions_facts = reading.facts.values and reading.values.met
    return bool(reading.kind.met and (mentions_facts or reading.capture.signal))


def _essential(reading: Reading) -> str:
    capture = reading.capture
    if not reading.text:
        if capture.signal:
            return f"Killed by {capture.signal}, with no message."
        return f"{capture.exception_name}, with no message." if capture.exception_type else "No message."
    condition, prose = reading.sentence
    line = reading.text
    if reading.stray:
        line = f"{capture.exception_name}: {line}"
    elif condition and reading.sentence.words > 1:
        # The sentence first. Of the C++ condition, only its operands help.
        operands = _OPERANDS.search(condition)
        line = f"{prose} {operands[0]}" if operands else prose
    converting = reading.converting
    if converting and not operator_in(line, converting.op):
        return f"Converting {converting.op}: {line}"
    return line
