"""Gives a command the options of `run`."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import os
import re
import sys
from collections.abc import Callable
from itertools import zip_longest
from typing import Annotated, Any, get_type_hints

from typer import Exit, Option
from typer.core import TyperCommand

from tvm_matrix.options import NOT_FOR_TESTS, TIMING_OPTIONS, UNINSTALLABLE, RunOptions

# A shell gives this status to a program that SIGPIPE ends.
_EXIT_CLOSED_PIPE = 141
# Programs may pass one text, but Typer knows no unions.
_Keywords = Annotated[
    list[str], Option("-k", metavar="TEXT", help="Only cases with this in their id. May be repeated.")
]


class Command(TyperCommand):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for parameter in self.params:
            if "-k" in parameter.opts:
                parameter.default = None  # for programs it is "", which is no list

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # As after `| head`. Typer would exit with 1, which reads as a regression.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise Exit(_EXIT_CLOSED_PIPE) from None

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, with_list_of_recorded(args) if self.name == "try" else args)


def with_list_of_recorded(words: list[str]) -> list[str]:
    """The list after --recorded may be left out, and Typer has no such options."""
    return [
        f"{word}={UNINSTALLABLE}" if word == "--recorded" and not _is_a_list(following) else word
        for word, following in zip_longest(words, words[1:], fillvalue="-")
    ]


def _is_a_list(word: str) -> bool:
    is_file = os.path.exists(word) or re.search(r"/|\.[a-z]+$", word, re.IGNORECASE)
    return not (word.startswith("-") or is_file)


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `run`, which it receives as its `options` parameter."""
    return _with_options(command, ())


def with_untimed_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that measures no speed."""
    return _with_options(command, TIMING_OPTIONS)


def with_test_options(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that takes its cases from pytest."""
    return _with_options(command, NOT_FOR_TESTS)


def _with_options(command: Callable[..., None], left_out: tuple[str, ...]) -> Callable[..., None]:
    every = _parameters(RunOptions, get_type_hints(RunOptions, include_extras=True))
    shared = {name: parameter for name, parameter in every.items() if name not in left_out}
    shared["keyword"] = shared["keyword"].replace(annotation=_Keywords)
    own = _parameters(command, get_type_hints(command, include_extras=True))
    del own["options"]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        command(options=RunOptions(**{name: arguments.pop(name) for name in shared}), **arguments)

    parameters = [*own.values(), *shared.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def keywords(options: RunOptions) -> dict[str, Any]:
    """The options as the functions of tvm_matrix take them."""
    return dataclasses.asdict(options)


def _parameters(function: Callable[..., object], hints: dict[str, Any]) -> dict[str, inspect.Parameter]:
    return {
        name: parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY, annotation=hints[name])
        for name, parameter in inspect.signature(function).parameters.items()
    }
