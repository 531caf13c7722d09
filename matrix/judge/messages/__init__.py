"""Grades what TVM said when it failed. Pure: the same capture always gets the same assessment."""

from matrix.judge.messages.assessment import GRADES, Assessment, assess
from matrix.judge.messages.capture import Capture
from matrix.judge.messages.facts import derive_facts
from matrix.judge.messages.split import statements
from matrix.judge.messages.text import normalise
from matrix.judge.messages.wording import says_unsupported

__all__ = [
    "GRADES",
    "Assessment",
    "Capture",
    "assess",
    "derive_facts",
    "normalise",
    "says_unsupported",
    "statements",
]
