"""This module has `try_model`, the function behind `tvm-matrix try`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Names, Place, names, path
from tvm_matrix.interface.asking import ProgramOptions, question_of
from tvm_matrix.options import UNINSTALLABLE, split_list
from tvm_matrix.output.triage_folder import claim
from tvm_matrix.output.try_report import Tried, TryReport, is_failing_model
from tvm_matrix.programs.kinds import check_saveable, save_case
from tvm_matrix.programs.subject import Subject
from tvm_matrix.results.operator_evidence import without_a_binary
from tvm_matrix.results.published import choose_recorded
from tvm_matrix.triage.intake.question import check_amount
from tvm_matrix.triage.search.bench import Trial, is_failure
from tvm_matrix.triage.search.failure import on_its_draw
from tvm_matrix.triage.trying import try_subjects


def try_model(
    file: Place | Iterable[Place],
    *,
    out: Place | None = None,
    variants: bool = False,
    save: Place | None = None,
    report: str | None = None,
    budget: float = 120,
    recorded: Names | bool = None,
    **options: Unpack[ProgramOptions],
) -> Tried:
    """Run models or scripts on TVM builds. With `out`, also write the report and reproducers there."""
    question, releases = question_of(file, options), _releases(recorded)
    check_amount("--budget", budget)
    if report and not re.fullmatch(r"https?://\S+", report):
        raise BadInput(f"--report: '{report}' is not a link that begins with https://")
    with question:
        items, left_out = question.brought, question.left_out
        found, started = TryReport(question, path(out), variants, budget), False
        if save and len(items) > 1:
            raise BadInput("--save writes the case of one model or script.")
        for number, item in enumerate(items, 1):
            try:
                question.progress.doing(f"reading {item.title}, and asking the oracle")
                subjects = question.subjects(item)
                if save:
                    check_saveable(subjects[0], Path(save))
                bench, _ = question.bench, question.lanes(subjects[0])
                # The folder is claimed only now, so that a file that is refused leaves nothing behind.
                if not started:
                    claim(path(out))
                    started = True
                question.progress.doing(f"trying {item.title}")
                rows, remarks = try_subjects(question, item, subjects)
                if question.options.time:
                    rows = [(subject, bench.timed(trials)) for subject, trials in rows]
                found.remarks += remarks
                found.add(item.title, rows, later_files=len(items) - number)
                if save:
                    _save(rows, Path(save), report)
            except BadInput as error:
                if len(items) == 1 or (not started and number == len(items)):
                    raise
                left_out.append(str(error))
        if not found.record.cases:
            raise BadInput("\n".join(left_out))
        return found.finish(left_out, releases)


def _releases(recorded: Names | bool) -> list[str]:
    if isinstance(recorded, bool):
        recorded = UNINSTALLABLE if recorded else None
    terms = split_list("--recorded", names("recorded", recorded))
    return without_a_binary() if terms == [UNINSTALLABLE] else choose_recorded(terms)


def _save(rows: Sequence[tuple[Subject, list[Trial]]], folder: Path, report: str | None) -> None:
    """Of a script, a model that fails is the better case: it needs no package and no old name."""
    subject, trials = next((row for row in rows if is_failing_model(*row)), rows[0])
    failure = next((trial for trial in reversed(trials) if is_failure(trial.cell)), None)
    telling = on_its_draw(subject, failure)[0] if failure else subject
    save_case(telling, folder, failure.cell if failure else None, report)
