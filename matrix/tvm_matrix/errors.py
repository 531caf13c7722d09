"""Errors that end a command with a message and an exit status."""

from collections.abc import Iterable
from difflib import get_close_matches

EXIT_REGRESSION = 1
EXIT_BAD_INPUT = 2
EXIT_BROKEN = 3


class MatrixError(Exception):
    exit_code = EXIT_BROKEN


class BadInput(MatrixError):
    """The user can mend this by changing an argument or a file."""

    exit_code = EXIT_BAD_INPUT


class Broken(MatrixError):
    """The harness or the environment failed."""


class Unavailable(MatrixError):
    """A build cannot be had here. The message says how to get it."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the nearest valid choice, and the others when they are few."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.4)
    parts = [f"Did you mean '{by_lower[nearest[0]]}'?"] if nearest else []
    if 0 < len(by_lower) <= (12 if nearest else 40):
        parts.append(f"Choices: {', '.join(by_lower.values())}.")
    return " ".join(parts)
