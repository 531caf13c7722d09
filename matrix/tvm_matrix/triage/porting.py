"""This module finds the names that a script uses and a build lacks, and runs a copy with new ones."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tvm_matrix.judge.drift import RENAMED_ATTRIBUTES
from tvm_matrix.model import BuildInfo, Case, Cell
from tvm_matrix.names.builds import names_of
from tvm_matrix.names.porting import port
from tvm_matrix.names.scan import Missing, scan_source
from tvm_matrix.programs.cases import shortened
from tvm_matrix.programs.script import rewritten, source_of
from tvm_matrix.triage.search.bench import Bench, Trial, is_failure

PORTED = "ported"
_OLD_DEVICE = re.compile(r"""(?<=\bdevice\()(["'])llvm\1""")


class Lacked(NamedTuple):
    name: str
    line: int
    advice: str


def lacked_by(build: BuildInfo, trial: Trial) -> list[Lacked]:
    """Each name once, and nothing inside a module that is itself missing."""
    inventory = names_of(build)
    found = scan_source(source_of(trial.case), inventory) if inventory else []
    found = [one for one in found if not one.guarded or _was_caught(trial)]
    first = {one.name: one for one in reversed(found)}
    whole = [one for name, one in first.items() if not any(name.startswith(f"{other}.") for other in first)]
    return [Lacked(one.name, one.line, str(one.replacement or "")) for one in sorted(whole, key=_place)]


def _was_caught(trial: Trial) -> bool:
    """The `try` around the old name was there for the bug, and guards nothing."""
    return bool(trial.observation.script and trial.observation.script.caught)


def _place(one: Missing) -> tuple[int, int]:
    return one.line, getattr(one.node, "col_offset", 0)


def run_ported(bench: Bench, trials: Sequence[Trial]) -> list[Trial]:
    """For each build on which old names stopped the script, the ported copy, if that gets further."""
    tasks = [
        trial.task(case)
        for trial in trials
        if trial.case.info.kind_traits.runs_itself and _may_be_drift(trial.cell)
        if (case := _ported(trial, bench.lab.build_info(trial.cell.build)))
    ]
    # Unless the script's own text fails to parse somewhere, a copy that does needs more than new names.
    parses = not any(is_failure(trial.cell) and _stopped_in_parser(trial) for trial in trials)
    return [
        trial
        for trial in bench.run(tasks)
        if trial.cell.outcome not in ("n/a", "broken") and not (parses and _stopped_in_parser(trial))
    ]


def _stopped_in_parser(trial: Trial) -> bool:
    raised = trial.observation.raised
    return bool(raised and "/script/parser/" in raised.traceback)


def _may_be_drift(cell: Cell) -> bool:
    return cell.has_reason("missing-name") or cell.has_reason("old-form")


def _ported(trial: Trial, build: BuildInfo) -> Case | None:
    inventory, case = names_of(build), trial.case
    if inventory is None:
        return None
    source = port(source_of(case), inventory, guarded_too=_was_caught(trial))
    source = _OLD_DEVICE.sub('"cpu"', source)
    # Only a run shows whose attribute it is, so these go by their last word.
    for old, (new, since) in RENAMED_ATTRIBUTES.items():
        if inventory.has(since):
            source = re.sub(rf"\.{old}\b", f".{new}", source)
    if source == source_of(case):
        return None
    info = case.info
    return rewritten(case, sources=dict.fromkeys(case.program.frontends, source)).with_info(
        id=f"{info.id}+{PORTED}",
        title=f"{info.title}, ported",
        tags=(PORTED,),
        listing=info.listing | dict.fromkeys(case.program.frontends, shortened(source)),
    )
