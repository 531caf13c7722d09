"""This module tells when a script stopped at a name, keyword or spelling of another release."""

import re

from tvm_matrix.judge.decision import Decision
from tvm_matrix.model import BuildInfo, Observation, Raised, Reason, ScriptRun
from tvm_matrix.names.fields import member_words
from tvm_matrix.names.keywords import renamed_keyword
from tvm_matrix.names.replacements import Replacement, replacement
from tvm_matrix.names.shipped import releases
from tvm_matrix.names.table import names_in, row_for, table

_NO_ATTRIBUTE = re.compile(r"(\w*)'? object has no attribute '?(\w+)")
_OLD_TARGET = re.compile(r"CLI target string form|Cannot parse target string")
_OLD_DEVICE = re.compile(r"Unknown device:? '?(llvm|c|stackvm)\b")


def drift(raised: Raised, observation: Observation, run: ScriptRun) -> Decision | None:
    """Recognises the kinds of drift that do not show as a missing name in the script's own code."""
    if run.act == "unpack" and observation.stage == "import":
        message = "The script unpacks what TVM returned, and this release returns another number of values."
        return Decision("n/a", message, reason=Reason(code="old-form"))
    return (renamed_field(raised) if run.act == "attribute" else None) or old_spelling(raised)


def renamed_field(raised: Raised) -> Decision | None:
    if (found := _NO_ATTRIBUTE.search(raised.text)) and (new := _new_word(*found.groups())):
        message = f"This release has no .{found[2]}; use .{new}."
        return Decision("n/a", message, reason=Reason(code="missing-name", name=f".{found[2]}"))
    return None


def old_spelling(raised: Raised) -> Decision | None:
    if _OLD_TARGET.search(raised.text):
        message = (
            'This release takes a target with options only as a dict, as in {"kind": "llvm", "mcpu": …}.'
        )
        return Decision("n/a", message, reason=Reason(code="old-form", name="tvm.target.Target"))
    if found := _OLD_DEVICE.search(raised.text):
        message = f'This release has no device "{found[1]}"; use "cpu".'
        return Decision("n/a", message, reason=Reason(code="old-form", name="tvm.device"))
    return None


def _new_word(kind: str, field: str) -> str | None:
    """Finds a field's new name. A word that other classes still have counts only on the one that lost it."""
    for old, (new, *_) in table().fields.items():
        *_, owner, word = new.split(".")
        if old.endswith(f".{field}"):
            is_shared = field in member_words(list(releases().values())[-1])
            if not is_shared or kind.endswith(owner):
                return word
    return None


def with_replacement(decision: Decision, build: BuildInfo) -> Decision:
    """Says what to write in place of a missing name, where upstream's releases tell."""
    reason, inventory = decision.reason, releases().get(build.release or "")
    if not (inventory and reason and reason.code == "missing-name" and reason.name) or reason.name[0] == ".":
        return decision
    if reason.keyword:
        name = f"the keyword {reason.keyword} of {reason.name}"
        found = renamed_keyword(reason.name, reason.keyword, inventory)
    else:
        name, found = reason.name, replacement(reason.name, inventory)
        if not found and (text := row_for(name, "expressions")) and all(map(inventory.has, names_in(text))):
            found = Replacement(text.replace("{}", "(…)"), "renamed")
    return decision._replace(message=f"This release lacks {name}; {found}.") if found else decision
