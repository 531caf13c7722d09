"""Puts a function of ours around one of another library."""

from __future__ import annotations

import contextlib
import functools
import importlib
from typing import Any, Callable

Around = Callable[..., Any]


def surround(place: str, around: Around) -> None:
    """`place` is MODULE:NAME. `around` gets the function, then its arguments. A missing one is skipped."""
    module, _, path = place.partition(":")
    *owners, name = path.split(".")
    try:
        owner = functools.reduce(getattr, owners, importlib.import_module(module))
        original = getattr(owner, name)
    except Exception:
        return

    @functools.wraps(original)
    def surrounded(*arguments: Any, **keywords: Any) -> Any:
        return around(original, *arguments, **keywords)

    setattr(owner, name, surrounded)


def unnoticed() -> contextlib.suppress:
    """Notes are taken inside this block, because an error in them must not change what the script does."""
    return contextlib.suppress(Exception)
