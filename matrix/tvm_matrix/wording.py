"""Small pieces of English that sentences in every layer need."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    """As in "1 cell" and "1,200 cells"."""
    plural = f"{noun}es" if noun.endswith(("sh", "ss")) else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(parts: Sequence[str], conjunction: str = " and ") -> str:
    """As in "a, b and c"."""
    *first, last = parts
    return f"{', '.join(first)}{conjunction}{last}" if first else last
