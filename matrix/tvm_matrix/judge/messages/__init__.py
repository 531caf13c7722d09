"""This package grades what TVM said when it failed. The same capture always gets the same grade."""

from tvm_matrix.judge.messages.assessment import GRADES, Assessment, assess
from tvm_matrix.judge.messages.capture import Capture
from tvm_matrix.judge.messages.facts import derive_facts
from tvm_matrix.judge.messages.split import statements
from tvm_matrix.judge.messages.text import normalise
from tvm_matrix.judge.messages.wording import says_unsupported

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
