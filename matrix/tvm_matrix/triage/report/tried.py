"""What `try` found."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.model import Cell, Results


class Printed(NamedTuple):
    """What a script printed on some builds."""

    title: str
    text: str
    # The text is a diff against the one before that is none.
    is_difference: bool = False


@dataclass(frozen=True)
class Tried:
    results: Results
    # Where it fails and where it works.
    sentence: str
    # How it was judged, the nodes at fault, and workarounds.
    remarks: tuple[str, ...]
    # What was written beside the results: reproducers, variants and the comment.
    files: tuple[Path, ...]
    # The output of scripts.
    printed: tuple[Printed, ...] = ()
    # Files among several that could not be tried, each with the cause.
    left_out: tuple[str, ...] = ()

    @property
    def cells(self) -> tuple[Cell, ...]:
        return self.results.cells
