"""This module shows what a script printed on each build, and where that differs."""

import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

from tvm_matrix.programs.script import source_of
from tvm_matrix.triage.search.bench import Trial
from tvm_matrix.wording import listed

_HEAD, _TAIL, _WIDTH = 25, 15, 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_WRITES_TO_STDERR = re.compile(r"\bsys\.stderr\b|\bprint_exc|\bimport logging\b")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Printed(NamedTuple):
    """This is what a script printed on some builds."""

    title: str
    text: str
    # The text is a diff against the one before that is none.
    is_difference: bool = False


def printed_by(trials: Sequence[Trial]) -> list[Printed]:
    """Returns the newest build's output, and the others' as differences from it."""
    builds: dict[str, dict[str, None]] = {}
    for trial in trials:
        seen, cell = trial.observation, trial.cell
        # Otherwise that stream holds only the warnings of libraries.
        output = seen.stdout + (seen.stderr if _WRITES_TO_STDERR.search(source_of(trial.case)) else "")
        if seen.stage and (output or cell.outcome != "n/a"):
            text = _CONTROL.sub(" ", _COLOUR.sub("", output)).rstrip().lstrip("\n")
            place = f"{cell.build} with simulated CUDA" if cell.target == "cuda-sim" else cell.build
            builds[text] = {**builds.pop(text, {}), place: None}
    if not any(builds):
        return []
    title, shown = trials[0].case.info.title, next(text for text in reversed(builds) if text)
    base = listed(list(builds.pop(shown)))
    found = [Printed(f"What {title} printed on {base}", _clipped(shown.splitlines()))]
    for text, where in builds.items():
        lines = list(difflib.unified_diff(shown.splitlines(), text.splitlines(), n=0, lineterm=""))[2:]
        changed = _clipped([line for line in lines if not line.startswith("@@")]) if text else "(nothing)"
        found.append(Printed(f"On {listed(list(where))} it printed otherwise", changed, True))
    return found


def _clipped(lines: list[str]) -> str:
    if (hidden := len(lines) - _HEAD - _TAIL) > 1:
        lines = [*lines[:_HEAD], f"[{hidden} lines left out]", *lines[-_TAIL:]]
    return "\n".join(f"{line[:_WIDTH]}…" if len(line) > _WIDTH else line for line in lines)
