"""Small pieces of English that sentences in every layer need."""

import re
from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    """As in "1 cell" and "1,200 cells"."""
    plural = f"{noun}es" if noun.endswith(("sh", "ss")) else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(parts: Sequence[str], conjunction: str = " and ") -> str:
    """As in "a, b and c"."""
    *first, last = parts
    return f"{', '.join(first)}{conjunction}{last}" if first else last


def as_text(line: str) -> str:
    """A user's name or message may hold escapes, line breaks or the start of one of GitHub's commands."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
    return re.sub(r"^(\s*):(?=:)", r"\1:\\", shown).replace("##[", "##\\[")
