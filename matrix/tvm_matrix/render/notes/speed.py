"""The notes' section on speed and memory, in the words that the page, the Markdown and the terminal share."""

from collections.abc import Iterator
from typing import NamedTuple

from tvm_matrix.comparing.speed import SpeedChange, Speeds
from tvm_matrix.render.notes.text import one_line

_LISTED = 20


class SpeedList(NamedTuple):
    title: str
    changes: list[SpeedChange]
    more: int


def speed_lists(speeds: Speeds) -> list[SpeedList]:
    parts = (("Slower, or larger in memory", speeds.worse), ("Faster, or smaller in memory", speeds.better))
    return [SpeedList(title, found[:_LISTED], len(found[_LISTED:])) for title, found in parts if found]


def speed_lines(speeds: Speeds) -> Iterator[str]:
    lists = speed_lists(speeds)
    for title, changes, more in lists:
        yield title
        yield from ("  - " + one_line(f"{one.pair.case.id} ({one.place}) {one.phrase}") for one in changes)
        yield from [f"  and {more:,} more"] if more else []
    yield from [one_line(speeds.method), ""] if lists else []
