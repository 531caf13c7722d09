"""A signature is a short hash of a failure's cause."""

import hashlib
import re

from tvm_matrix.judge.messages.capture import Capture, frames
from tvm_matrix.judge.messages.split import Diagnostic
from tvm_matrix.judge.messages.text import DTYPE, NUMBER
from tvm_matrix.judge.messages.wording import is_stray, sentence
from tvm_matrix.model import Facts

_OPERATOR = re.compile(r"\bOp\(([\w.]{1,60})\)")
_QUOTED = re.compile(r"(?<!\w)'[^']{0,200}+'|\"[^\"]{0,200}+\"|`[^`]{0,200}+`")
_VARIES = re.compile(rf"{DTYPE}|{NUMBER}|0x…|[%@][\w.]++|\b[lg]v\d*+\b")
# The first sentence states the rule that was broken. Later ones give the particulars.
_SENTENCE_END = re.compile(r"(?<=[a-z]{2})\. |:? In particular| ==> ")
_NAME_IN_BRACKETS = re.compile(r"\(\w{1,40}\)")
_SYMBOL = re.compile(r"\b[a-z]\d++\b")
# Other statements only pass on an error from elsewhere, as that of TVM's C++.
_CHECK = re.compile(r"assert\b|raise [\w.]*?\b[A-Z]\w*+\(")
_PIECE = re.compile(r"[(\[{]|[)\]}]|\w++")
# Words that a release renamed, with no change of meaning.
_RENAMED = {"structinfo": "type", "tensorstructinfo": "tensortype", "tirx": "tir", "ndarray": "tensor"}


def _template(text: str, names: tuple[str, ...]) -> str:
    """Keeps the first sentence's words outside brackets and quotes, but no size, dtype or user's name."""
    text = _VARIES.sub(" ", _QUOTED.sub(" ", _OPERATOR.sub(r"\1", text)))
    text = _SENTENCE_END.split(text, 1)[0]
    words, depth = [], 0
    for piece in _PIECE.findall(text):
        if piece in "([{":
            depth += 1
        elif piece in ")]}":
            depth = max(0, depth - 1)
        elif depth == 0 and piece not in names:
            words.append(_RENAMED.get(piece.lower(), piece.lower()))
    # Sorted, because importers list missing operators in the order of a set.
    return " ".join(sorted(set(words[:60])))


def gist(message: str) -> str:
    """Returns the rule that a message states, which is equal where one fault shows in several operators."""
    first = _SENTENCE_END.split(_NAME_IN_BRACKETS.sub("", _OPERATOR.sub("Op", message)), 1)[0]
    return " ".join(_SYMBOL.sub(" ", _VARIES.sub(" ", first)).split())


def place_of_check(capture: Capture) -> str | None:
    """Names the line of TVM's Python whose own check failed. That holds whatever the message quotes."""
    last = next(reversed(frames(capture)), None)
    if last and last.is_python and not last.is_users and _CHECK.match(last.source):
        return f"{last.file.rpartition('/')[2]}:{last.line}"
    return None


def signature(diagnostic: Diagnostic | None, capture: Capture, facts: Facts) -> str:
    """Leaves out the exception's type where there is a message: releases change it freely."""
    if capture.signal:
        cause = f"{capture.signal} {facts.op or ''}"
    elif diagnostic is None or is_stray(diagnostic, capture):
        # Such errors all read alike. The statement that raised tells them apart.
        source = next((frame.source for frame in reversed(frames(capture)) if frame.source), "")
        cause = f"{capture.exception_name} {_template(diagnostic.text, ()) if diagnostic else ''} {source}"
    else:
        condition, prose = sentence(diagnostic.text)
        names = tuple(name for name in facts.names if name != facts.op)
        cause = _template(prose, names) or " ".join(re.findall(r"\w++", _VARIES.sub("", condition or prose)))
    return hashlib.sha256(cause.encode(errors="replace")).hexdigest()[:10]
