"""This module removes what varies between machines and runs, and what only a printer added."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}+[A-Za-z]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_TIME = re.compile(r"\[\d\d:\d\d:\d\d\] ?|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?Z? ?")
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{5,16}\b")
_FOLDERS = re.compile(
    r"(?<![\w.<>/:+-])(?:<[\w-]{1,20}+>)?(?:[\w.+-]{0,80}+/){1,40}+"
    r"(?=[\w+-]{1,80}+\.(?:py|pxi|pyx|cc|cpp|cu|c|h|hpp|so|S|o)\b)"
)
_WRAPPED = re.compile(r"\bT\.u?(?:int|float)\d{1,2}\((-?[\d.]{1,30})\)|\b(\d{1,20})i(?:32|64)\b")
_SCRIPT_DTYPE = re.compile(r"\bT\.(?=(?:u?int|b?float)\d|bool\b)")
_METADATA = re.compile(r'metadata\["[\w.]{1,40}"\]\[\d{1,6}\]')
_DUMP = re.compile(r"\b(?:[a-z_]{1,20}+\.){1,3}+[A-Z]\w{0,40}+\((?=span=)")
_DUMP_NAME = re.compile(r'\bname(?:_hint)?="([^"]{1,80})"')
_BRACKET = re.compile(r"[()]")

DTYPE = r"\b(?:u?int\d{1,2}|b?float\d{1,2}(?:_?e\w{1,12})?|bool)\b"
NUMBER = r"(?<![\w.])-?\d{1,20}+(?:\.\d{1,20}+)?(?!\w)"


def plain(text: str) -> str:
    """Returns the text without colours and control characters."""
    return _CONTROL.sub("", _COLOUR.sub("", text))


def normalise(text: str) -> str:
    """Returns the text without folders, addresses, timestamps and colours. A file keeps its name."""
    text = _ADDRESS.sub("0x…", _TIME.sub("", plain(text)))
    return "\n".join(line.rstrip() for line in _FOLDERS.sub("", text).split("\n")).strip("\n")


def unwrap(text: str) -> str:
    """Writes `T.int64(5)` as `5`, `T.float32` as `float32` and a reference to metadata as `const`."""
    text = _METADATA.sub("const", text)
    return _SCRIPT_DTYPE.sub("", _WRAPPED.sub(lambda match: match[1] or match[2], text))


def collapse_dumps(text: str) -> tuple[str, int]:
    """Shortens each dump of an object's fields to its class and name. Also counts the characters cut."""
    parts, position = [], 0
    while dump := _DUMP.search(text, position):
        depth, end = 1, len(text)
        for bracket in _BRACKET.finditer(text, dump.end()):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0:
                end = bracket.end()
                break
        name = _DUMP_NAME.search(text, dump.end(), end)
        parts += [
            text[position : dump.start()],
            dump[0].rpartition(".")[2],
            name[1] if name else "…",
            ")",
        ]
        position = end
    short = "".join(parts) + text[position:]
    return short, len(text) - len(short)


def shorten(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
