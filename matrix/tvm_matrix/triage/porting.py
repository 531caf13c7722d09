"""This module finds the names that a script uses and a build lacks, and runs a copy with new ones."""

from collections.abc import Sequence

from tvm_matrix.model import Case
from tvm_matrix.names.builds import names_of
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.scan import scan_source
from tvm_matrix.programs.cases import shortened
from tvm_matrix.programs.script import rewritten, source_of
from tvm_matrix.triage.search.bench import Bench, Trial, is_failure

PORTED = "ported"


def lacked_by(trial: Trial) -> list[Missing]:
    """Returns the names that kept a script from running, once each, and none inside a missing module."""
    if not trial.case.info.kind_traits.runs_itself or trial.cell.outcome != "n/a":
        return []
    inventory = names_of(trial.build)
    found = scan_source(source_of(trial.case), inventory) if inventory else []
    found = [one for one in found if not one.doubtful and (not one.guarded or _was_caught(trial))]
    first = {one.name: one for one in reversed(found)}
    whole = [one for name, one in first.items() if not any(name.startswith(f"{other}.") for other in first)]
    return sorted(whole, key=lambda one: (one.line, getattr(one.node, "col_offset", 0)))


def _was_caught(trial: Trial) -> bool:
    """The `try` around the old name was there for the bug, and guards nothing."""
    return bool(trial.observation.script and trial.observation.script.caught)


def run_ported(bench: Bench, trials: Sequence[Trial]) -> list[Trial]:
    """Runs a ported copy wherever old names stopped the script, and keeps the runs that got further."""
    tasks = [trial.task(case) for trial in trials if (case := _ported(trial))]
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


def _ported(trial: Trial) -> Case | None:
    case, cell = trial.case, trial.cell
    may_be_drift = cell.has_reason("missing-name") or cell.has_reason("old-form")
    inventory = names_of(trial.build) if case.info.kind_traits.runs_itself and may_be_drift else None
    if inventory is None:
        return None
    # LibCST is slow to import, and most runs port nothing.
    from tvm_matrix.names.porting import port

    try:
        source = port(source_of(case), inventory, guarded_too=_was_caught(trial))
    except SyntaxError:
        return None
    if source == source_of(case):
        return None
    info = case.info
    return rewritten(case, sources=dict.fromkeys(case.program.frontends, source)).with_info(
        id=f"{info.id}+{PORTED}",
        title=f"{info.title}, ported",
        tags=(PORTED,),
        listing=info.listing | dict.fromkeys(case.program.frontends, shortened(source)),
    )
