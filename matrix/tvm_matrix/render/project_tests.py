"""This module says in the terminal why a project's tests did not pass, the most common cause first."""

from collections import defaultdict
from collections.abc import Iterator

from tvm_matrix.model import Cell
from tvm_matrix.store.verdicts import Verdicts
from tvm_matrix.wording import as_text, count

_CAUSES, _WIDTH = 10, 240


def cause_lines(verdicts: Verdicts) -> Iterator[str]:
    causes: dict[tuple[str, str], dict[tuple[str, str], list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in verdicts.cells(lambda brief: brief.outcome != "pass"):
        causes[cell.build, cell.target][cell.outcome, " ".join(cell.message.split())[:_WIDTH]].append(cell)
    for (build, target), found in causes.items():
        yield f"On {build}, {target}:"
        for (outcome, message), cells in sorted(found.items(), key=lambda one: -len(one[1]))[:_CAUSES]:
            others = f" and {len(cells) - 1:,} more" if len(cells) > 1 else ""
            yield as_text(f"  {outcome}: {cells[0].case}{others}. {message}")
        if len(found) > _CAUSES:
            yield f"  The page has {count(len(found) - _CAUSES, 'further cause')}."
