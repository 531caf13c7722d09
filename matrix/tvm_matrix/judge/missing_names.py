"""This module tells which of TVM's names a case asked for in vain, and whether any release has it."""

import re
from functools import cache

from tvm_matrix.model import CaseInfo, Observation, Raised, Reason
from tvm_matrix.names.keywords import ever_took
from tvm_matrix.names.shipped import ever_existed, releases

_MODULE = r"(tvm(?:\.\w+)*)"
_KEYWORD = re.compile(r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'")
_MEMBER = re.compile(r"(?:'(\w+)' object|object '(\w+)'|<class 'tvm[\w.]*\.(\w+)'>) has no attribute '?(\w+)")
_FRAME = re.compile(r'^ +File "(.+)", line \d+, in (\S+)\n(?: {4}(.*)\n)?', re.M)
_DIALECTS = ("relax", "tir", "tirx", "s_tir", "ir")
_PARSER_ERROR = re.compile(r"^error: (.+)", re.M)


def missing_name(raised: Raised) -> Reason | None:
    """Returns the name that the release lacks, or None if no release has it: that is the case's mistake."""
    if name := _dotted_name(raised.text):
        return None if misspelt_name(raised) else Reason(code="missing-name", name=name)
    if found := _KEYWORD.search(raised.text):
        function, keyword = found.groups()
        # Python does not say whose function it was, and TVM has many of numpy's names.
        numpys = re.search(rf"\b(?:np|numpy|torch)\.{re.escape(function)}\(", raised.traceback)
        if not numpys and ever_took(function, keyword):
            return Reason(code="missing-name", name=function, keyword=keyword)
    found = _MEMBER.search(raised.text)
    name = _member_of_a_release(*filter(None, found.groups())) if found else None
    return Reason(code="missing-name", name=name) if name else None


def misspelt_name(raised: Raised) -> str | None:
    """Returns a name of TVM's that the case asked for, and that no release has."""
    name = _dotted_name(raised.text)
    if name is None or ever_existed(name) is not False:
        return None
    # Python gives a module's own name, and TVMScript's have moved beneath the names that people import.
    word = name.rpartition(".")[2]
    imported = (f"tvm.script.{dialect}.{word}" for dialect in _DIALECTS if ".script." in name)
    return None if any(map(ever_existed, imported)) else name


def raised_for_the_case(raised: Raised, observation: Observation) -> Raised:
    """TVM's objects and TVMScript's parser report the case's own words from inside TVM."""
    frames = _FRAME.findall(raised.traceback)
    if raised.origin != "tvm" or len(frames) < 2:
        return raised
    if frames[-1][1] == "__getattr__" and raised.type == "AttributeError":
        caller = next((file for file, function, _ in reversed(frames) if function != "__getattr__"), "")
        if caller.startswith("<case>"):
            return raised.model_copy(update={"origin": "case"})
    # What from_source parses may have come from TVM's own printer.
    if "/script/parser/" in raised.traceback and "from_source" not in raised.traceback:
        printed = observation.stderr + observation.stdout
        for text in (raised.text, *_PARSER_ERROR.findall(printed)):
            keyword = _KEYWORD.search(text)
            # The parser shows the line, and a keyword that is not on it is one of TVM's own calls.
            if _dotted_name(text) or (keyword and re.search(rf"\b{keyword[2]} ?=", raised.text + printed)):
                return raised.model_copy(update={"origin": "case", "text": text})
    return raised


def is_about_its_own_names(raised: Raised, case: CaseInfo) -> bool:
    """Python does not say whose function or class it was, and a case may have a `build` or a `Var` too."""
    if found := _KEYWORD.search(raised.text):
        name = found[1].partition(".")[0]
    elif found := _MEMBER.search(raised.text):
        name = found[1]
    else:
        return False
    program = "\n".join(case.listing.values())
    defined = re.search(rf"^\s*(?:def|class) {name}\b", program, re.M)
    lines = [source for _, _, source in _FRAME.findall(raised.traceback)]
    return bool(defined) and not (lines and f".{name}(" in lines[-1])


def _dotted_name(text: str) -> str | None:
    if found := re.search(rf"module '{_MODULE}' has no attribute '(\w+)'", text):
        return f"{found[1]}.{found[2]}"
    if found := re.search(rf"cannot import name '(\w+)' from '{_MODULE}'", text):
        return f"{found[2]}.{found[1]}"
    found = re.search(rf"No module named '{_MODULE}'", text)
    return found[1] if found else None


@cache
def _member_of_a_release(class_name: str, member: str) -> str | None:
    """Finds the member in any release's class of that name, of its former name, or in one of its bases."""
    classes = [
        (home, entry)
        for release in reversed(releases().values())
        for home, entry in release.entries.items()
        if entry.kind == "class"
    ]
    formerly = "NDArray" if class_name == "Tensor" else re.sub("Type$", "StructInfo", class_name)
    family, grown = set[str](), {class_name, formerly}
    while grown:
        family |= grown
        found = [(home, entry) for home, entry in classes if home.partition(":")[2] in grown]
        for home, entry in found:
            if member in entry.members:
                return f"{home.replace(':', '.')}.{member}"
        grown = {base.partition(":")[2] for _, entry in found for base in entry.bases} - family
    return None
