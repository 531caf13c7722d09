"""This module tells a sentence for users from a failed condition, Python's complaint or jargon."""

import re
from typing import NamedTuple

from tvm_matrix.judge.messages.capture import Capture, frames
from tvm_matrix.judge.messages.split import Diagnostic, split

_CHECK = re.compile(r"(?:Check failed|Assert fail): ")
_CONDITION_END = re.compile(r" is false:|\) : ?|(?<!:):(?: |$)")
_ASSERTION_END = re.compile(r", (?=[A-Z][a-z]|\w{1,80}: |\w{1,80}\.\w{1,80}\.)")
_WORD = re.compile(r"(?<![\w.:%])[A-Za-z][a-z]{1,20}+(?![\w(\[]|::|\.\w)")

# The interpreter's own sentences, for when there is no traceback to show who raised.
_INTERPRETER = re.compile(
    r"object (?:has no attribute|is not \w|cannot be interpreted|of type ')|has no attribute '"
    r"|^\w{1,20} index out of range"
    r"|unsupported operand type|not supported between instances|values to unpack|cannot unpack"
    r"|^name '\w{1,80}' is not"
    r"|referenced before assignment|cannot access local|division (?:or modulo )?by zero"
    r"|indices must be integers"
    r"|argument must be a|invalid literal for|can(?:not| only) concatenate|unhashable type|is not in list"
    r"|positional arguments?\b|unexpected keyword argument|maximum recursion depth|does not support item"
)
_LOOKUPS = frozenset({"KeyError", "StopIteration"})
_UNSUPPORTED = re.compile(
    r"\bun(?:supported|implemented)\b|\b(?:not|n't|cannot|no)(?: (?:yet|currently|be|been"
    r"|fully)){0,2} (?:support|implement|handle)"
    r"|n't (?:yet |currently )?support|\bonly (?:\w{1,20} )?support|\bsupport(?:s|ed)? only\b"
    r"|\bonly\b[^.]{1,100}?\b(?:supported|implemented)\b",
    re.I,
)
_NEEDS_CONSTANT = re.compile(
    r"\b(?:must|ha(?:s|ve) to|should|(?:need|expect|require)(?:s|e?d)?)"
    r"(?: (?!but |got )[\w'`]{1,30}){0,4}? "
    r"(?:(?:compile|build).time )?(?:constants?|static(?:ally)?)\b(?!_| or )"
    r"|^constant (?:\w{1,30} ){1,3}(?:required|expected|needed)"
    r"|\b(?:is|are) not (?:a )?constant\b|\bnon-constant\b"
    r"|\bcurrently (?:only|requires)\b|known at compile.time|\bonly (?:statically known|uses)\b"
    r"|\brequires known\b|\bwhen input shape is unknown",
    re.I,
)
# A feature is missing, though a reader could not tell. The first lacks its "not".
_DECLINES_OBSCURELY = re.compile(
    "are supported yet|must be available in params|cannot emit this Relax operator"
)
# One part of TVM refusing an object that another part made. No feature is missing.
_INTERNAL_REFUSAL = re.compile(
    r"\btype:? (?:<class ')?[\w.]{0,60}(?:Imm|Node)(?:'>)? (?:is )?not supported"
    r"|not supported type in emit_te|Calls out of a let block",
    re.I,
)
# How TVM says that the fault is in the program.
_BLAME = re.compile(
    r"\binvalid\b|\bnot valid|[md]ismatch|\bnot match|!=|\bunable to unify|\binconsistent|\bincompatible"
    r"|\bnot (?:compatible|broadcastable)|\bout of (?:range|bounds)|\bfree variables",
    re.I,
)
# What a tensor program is made of. A sentence about none of it says nothing about the user's program.
_SUBJECT = re.compile(
    r"shape|\bsizes?\b|\bn?dim|\bax[ei]s\b|\branks?\b|dtype|data ?types?\b|\bind(?:ex|ices)\b"
    r"|layout|broadcast|channel"
    r"|\blength|\battribute|\bkernel|\bstride|\bpad|\bgroups?\b|\belements?\b|\b\d-?d\b|\bscalar"
    r"|\bconstant|\bbounds?\b"
    r"|\bunbound|\bundefined|\bfree var|\btuple|\bdivi[sd]|\bopset|\binteger|\bstatic|\bdynamic"
    r"|\bsymbolic|\bnumber of"
    r"|\bpermutation|\bmemory\b|\bunify|\btypes? (?:mis)?match|\btarget\b|\bdevice\b|\bwell.formed|\btopolog",
    re.I,
)
_JARGON = re.compile(
    r"\w::\w|\b(?:relax|relay|tirx?|ir|ffi|runtime|te)\.(?:expr\.)?[A-Z]\w|\b[A-Z]\w{1,40}(?:Node"
    r"|Obj|Ref)\b|nullptr"
    r"|\bNoneType\b|[Ii]nternal error|struct_info|checked_type|\btvmgen_|\bT_[a-z]|\bfused_"
    r"|^Divide by zero|^indexing -?\d{1,9} on an array|^Index out of range"
    r"|\b(?:PrimExpr|PrimFunc|IntImm|Downcast|PackedFunc|CodeGen\w{0,20}|LLVM|[Ii]ntrinsics?"
    r"|lowered|ObjectRef|emit_te)\b"
)


class Sentence(NamedTuple):
    condition: str  # the C++ condition that failed, with its operands
    prose: str

    @property
    def words(self) -> int:
        return len(_WORD.findall(self.prose))


def sentence(text: str) -> Sentence:
    """Separates `Check failed: a == b (3 vs. 5) : Sizes differ` into its two parts."""
    checks = list(_CHECK.finditer(text))
    if not checks:
        return Sentence("", text)
    before, rest = text[: checks[0].start()], text[checks[-1].end() :]
    end = (_ASSERTION_END if checks[-1][0].startswith("Assert") else _CONDITION_END).search(rest)
    if not end:
        return Sentence(rest, before.strip())
    return Sentence(rest[: end.end()].rstrip(":, "), (before + rest[end.end() :]).strip())


def is_stray(diagnostic: Diagnostic, capture: Capture) -> bool:
    """Whether Python or numpy raised this in the middle of TVM's code, rather than TVM on purpose."""
    if diagnostic.source != "exception" or capture.exception_name in ("TVMError", "InternalError"):
        # Old releases wrap what a Python callback raised.
        return diagnostic.source == "exception" and bool(_INTERPRETER.search(diagnostic.text))
    stack = frames(capture)
    if stack and stack[-1].is_users:
        return False
    if _INTERPRETER.search(diagnostic.text):
        return True
    if capture.exception_name in _LOOKUPS and " " not in diagnostic.text:
        return True
    if not stack or not stack[-1].is_python or capture.exception_name == "AssertionError":
        return False
    last = stack[-1]
    if "/numpy/" in last.file:
        return True
    # Python 3.7 shows the last line of a long `raise`, so only a whole statement counts.
    whole = re.match(r"(?:return|if|for|elif) |[\w.\[\], ]{1,80} [+*-]?= ", last.source)
    return bool(whole) and "_ffi" not in last.source and "Error" not in diagnostic.text


def declines(text: str) -> bool:
    refuses = _UNSUPPORTED.search(text) or _NEEDS_CONSTANT.search(text)
    return bool(refuses) and not _INTERNAL_REFUSAL.search(text)


def blame(text: str) -> str | None:
    match = _BLAME.search(text)
    return match[0] if match else None


def has_subject(text: str) -> bool:
    return bool(_SUBJECT.search(text))


def jargon(text: str) -> str | None:
    """Finds an internal term in the first sentence. Later ones only add detail."""
    match = _JARGON.search(text.partition(". ")[0])
    return match[0] if match else None


def says_unsupported(capture: Capture) -> bool:
    """Whether TVM itself says that it does not implement this."""
    name = capture.exception_name
    if name in ("OpNotImplemented", "OpAttributeUnImplemented", "NotImplementedError"):
        return True
    return any(
        diagnostic.is_fatal
        and (declines(diagnostic.text) or _DECLINES_OBSCURELY.search(diagnostic.text))
        and not (_INTERPRETER.search(diagnostic.text) or is_stray(diagnostic, capture))
        for diagnostic in split(capture).diagnostics
    )
