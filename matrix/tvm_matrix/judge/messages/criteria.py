"""This module judges the six criteria, for one diagnostic at a time."""

import re
from functools import cached_property
from typing import NamedTuple

from tvm_matrix.judge.messages.capture import Capture, Frame, frames
from tvm_matrix.judge.messages.facts import name_in, operator_in, values_in, without_ordinals
from tvm_matrix.judge.messages.split import CHECKER_TYPES, Diagnostic, Output
from tvm_matrix.judge.messages.text import DTYPE, NUMBER, shorten
from tvm_matrix.judge.messages.wording import blame, declines, has_subject, is_stray, jargon, sentence
from tvm_matrix.model import Criterion, Facts

MIN_WORDS = 3
MAX_DUMP = 100
MAX_LENGTH = 700
MAX_PRINTED_LINES = 30
MAX_STREAM_FRAMES = 5

_ANY_VALUE = re.compile(rf"{DTYPE}|{NUMBER}|(?<=['\"`])[\w.]{{1,40}}(?=['\"`])|(?<=: )\w{{1,40}}$")
_ANY_OPERATOR = re.compile(
    r"\bOp\(([\w.]{1,60})\)|OpType: (\w{1,60})|frontend \w{1,20}: (\w{1,60})"
    r"|\bR\.((?:nn\.)?(?!shape)[a-z]\w{1,40})\("
    r"|\b[Oo]perator ([A-Z]\w{1,40})"
    r"|^(?!It |This |Function )([\w.]{2,40}):? (?:requires|expects|with|only|does)\b"
)
_MARKED_OPERATOR = re.compile(r"([\w.]{1,60})\(")
_ANY_NAME = re.compile(
    r"Name: (?!OpType)(\S{1,80})|param=(\w{1,80})|function (\w{1,80}) (?:expects|requires)"
)
_INPUT_NAME = re.compile(r"(?:^\[|, )(?!None|[lg]v\d*\b)([A-Za-z_]\w{0,80})[,\]]")
_DUMP = re.compile(r"\b[A-Z]\w{1,40}\(\w{1,20}=[^=]{1,80}, \w{1,20}=[^=]{1,80}, \w{1,20}=")


class Ruling(NamedTuple):
    met: bool | None
    evidence: str


class Reading:
    """A reading is what one diagnostic tells the user. Each criterion says whether it is met, and why."""

    def __init__(
        self, diagnostic: Diagnostic, output: Output, capture: Capture, facts: Facts, valid: bool = False
    ) -> None:
        self.valid = valid
        self.diagnostic = diagnostic
        self.output = output
        self.capture = capture
        self.facts = facts
        self.text = diagnostic.text
        self.sentence = sentence(diagnostic.text)
        self.stray = is_stray(diagnostic, capture)
        self.converting = output.converting if diagnostic.source != "warning" else None
        self.blind = not (facts.op or facts.names or facts.values or facts.line)
        self.marked = diagnostic.mark.code if diagnostic.mark else ""

    @cached_property
    def given(self) -> list[str]:
        """These are the values that the diagnostic gives."""
        condition, prose = self.sentence
        if not self.facts.values:
            return list(dict.fromkeys(_ANY_VALUE.findall(without_ordinals(prose))))[:6]
        # With no sentence to explain them, a condition's single digits could be anything.
        if self.sentence.words < MIN_WORDS:
            condition = re.sub(r"\b\d\b", "", condition)
        return values_in(f"{condition} {prose} {self.marked}", self.facts.values)

    @cached_property
    def telling(self) -> bool:
        """Whether its values are more than one small number, which could be there by chance."""
        return len(self.given) > 1 or any(len(value) > 1 and value != "zero" for value in self.given)

    @cached_property
    def declines(self) -> bool:
        return not self.stray and declines(self.sentence.prose)

    @cached_property
    def kind(self) -> Ruling:
        prose = self.sentence.prose
        concrete = bool(self.facts.values) and self.telling
        if self.sentence.words < (2 if self.declines or self.telling else MIN_WORDS):
            return Ruling(False, "No sentence says what is wrong.")
        if self.stray and not concrete:
            return Ruling(False, "The error is about TVM's own Python code.")
        if (term := jargon(prose)) and not concrete and not self.declines:
            return Ruling(False, f"The sentence is about TVM's internals ({term}).")
        about_facts = name_in(prose, self.facts.names) or (
            self.facts.op and operator_in(prose, self.facts.op)
        )
        if concrete or about_facts or self.declines or has_subject(prose) or self.telling:
            return Ruling(True, shorten(prose, 160))
        return Ruling(False, "The sentence is about nothing in the program.")

    @cached_property
    def operator(self) -> Ruling:
        op = self.facts.op
        if not op and not self.blind:
            return Ruling(None, "The fault is in no one operator.")
        if op:
            word = operator_in(f"{self.sentence.prose} {self.marked}", op)
        else:
            match = _ANY_OPERATOR.search(self.sentence.prose) or _MARKED_OPERATOR.search(self.marked)
            word = match[match.lastindex or 0] if match else None
        if word:
            return Ruling(True, word)
        if self.converting and (not op or operator_in(self.converting.op, op)):
            return Ruling(True, f"Error converting operator {self.converting.op}")
        return Ruling(False, f"Does not name {op.replace('|', ' or ') if op else 'an operator'}.")

    @cached_property
    def values(self) -> Ruling:
        wanted = self.facts.values
        if self.declines and not self.given:
            return Ruling(None, "A missing feature has no offending value.")
        if not wanted and not self.blind and not self.given:
            return Ruling(None, "The case declares no values.")
        if len(self.given) >= min(2, len(wanted) or 1):
            return Ruling(True, "; ".join(self.given))
        missing = [value.replace("|", " or ") for value in wanted if not values_in(self.text, [value])]
        return Ruling(False, shorten(f"Does not give {'; '.join(missing) or 'any value'}.", 160))

    @cached_property
    def place(self) -> Ruling:
        mark = self.diagnostic.mark
        if mark:
            return Ruling(True, shorten(f"Marks {mark.code}", 160))
        if name := self._name():
            return Ruling(True, f"Names {name}")
        # A traceback counts only if it stops at the faulty line, with the explanation under it.
        if self.diagnostic.source == "exception":
            for frame in frames(self.capture):
                if frame.is_users and self._is_faulty(frame):
                    return Ruling(True, shorten(f"Raised at line {frame.line}: {frame.source}", 160))
        return Ruling(False, "Shows no line, node or variable of the program.")

    def _is_faulty(self, frame: Frame) -> bool:
        """With no facts, a line is the faulty one if it holds the operator that the message names."""
        if self.blind and self.operator.met:
            return operator_in(frame.source, self.operator.evidence) is not None
        return frame.line == self.facts.line

    def _name(self) -> str | None:
        inputs = self.converting.inputs if self.converting else ""
        if self.blind:
            match = _ANY_NAME.search(self.text) or _INPUT_NAME.search(inputs)
            return match[match.lastindex or 0] if match else None
        return name_in(self.sentence.prose, self.facts.names) or name_in(inputs, self.facts.names, code=True)

    @cached_property
    def deliberate(self) -> Ruling:
        if self.capture.signal:
            return Ruling(False, f"The process dies of {self.capture.signal}.")
        if not self.capture.exception_type and not (self.diagnostic.is_fatal and self.text):
            return Ruling(False, "TVM raises no error.")
        if not self.diagnostic.is_fatal and not self._confirmed():
            return Ruling(False, "Only a warning explains it; the error itself is about something else.")
        if self.stray:
            return Ruling(False, f"A stray {self.capture.exception_name or 'Python error'}.")
        if self.sentence.words < 2:
            return Ruling(False, "A bare assertion, with no message of its own.")
        if self.valid and (cause := self._false_cause()):
            return Ruling(False, f"It names the wrong cause: {cause}.")
        return Ruling(True, "A check with its own message.")

    def _false_cause(self) -> str | None:
        """Says how the message blames a program that is known to be valid, if it does."""
        prose, op = self.sentence.prose, self.facts.op
        if self.declines:
            return "TVM does support float32" if self.given == ["float32"] else None
        if word := blame(prose):
            return f'the program is valid, and it says "{word}"'
        named = _ANY_OPERATOR.search(prose)
        if op and named and not operator_in(prose, op):
            return f"it is about {named[named.lastindex or 0]}, and the program has {op.partition('|')[0]}"
        return None

    def _confirmed(self) -> bool:
        """Whether the error that ends the run is about the same thing as this warning."""
        if self.capture.exception_name in CHECKER_TYPES:
            return True
        fatal = [other.text for other in self.output.diagnostics if other.is_fatal]
        return any(values_in(text, self.given) for text in fatal) or any(
            self.operator.met and declines(text) and self.operator.evidence in text for text in fatal
        )

    @cached_property
    def readable(self) -> Ruling:
        diagnostic = self.diagnostic
        if diagnostic.dumped > MAX_DUMP:
            return Ruling(False, f"{diagnostic.dumped} characters of object dump interrupt the sentence.")
        if dump := _DUMP.search(self.text):
            return Ruling(False, f"The facts are fields of a record: {shorten(dump[0], 80)}…")
        if len(self.text) > MAX_LENGTH:
            return Ruling(False, f"The message runs to {len(self.text)} characters.")
        if diagnostic.printed_lines > MAX_PRINTED_LINES:
            return Ruling(False, f"It is buried in {diagnostic.printed_lines} lines of printed program.")
        if self.output.stream_frames > MAX_STREAM_FRAMES:
            return Ruling(
                False, f"It is buried in {self.output.stream_frames} more stack frames on the streams."
            )
        if self.sentence.words < 2:
            return Ruling(False, "There is no sentence to read.")
        return Ruling(True, f"{len(self.text)} characters, with no dump.")

    def criteria(self) -> tuple[Criterion, ...]:
        return (
            Criterion(name="kind", met=self.kind.met, evidence=self.kind.evidence),
            Criterion(name="operator", met=self.operator.met, evidence=self.operator.evidence),
            Criterion(name="values", met=self.values.met, evidence=self.values.evidence),
            Criterion(name="place", met=self.place.met, evidence=self.place.evidence),
            Criterion(name="deliberate", met=self.deliberate.met, evidence=self.deliberate.evidence),
            Criterion(name="readable", met=self.readable.met, evidence=self.readable.evidence),
        )

    @cached_property
    def grade(self) -> int:
        kind, operator, values = self.kind.met, self.operator.met, self.values.met
        if not kind:
            # Hints from which a user may guess the kind of fault.
            where = bool(operator or self.diagnostic.mark)
            what = bool(values and self.facts.values and self.telling)
            return 1 + (where or what) + (where and what and not self.stray)
        if not (operator or self.telling or self.values.met or self.declines):
            return 2
        if values is not False and self.place.met and self.readable.met and self.deliberate.met:
            return 4
        return 3
