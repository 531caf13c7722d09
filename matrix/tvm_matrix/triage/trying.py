"""Runs the user's models and scripts on several builds, and looks into their failures."""

import contextlib
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Record, Results
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.output.report import write_report, write_report_files
from tvm_matrix.results.opening import report_of
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.progress import Progress
from tvm_matrix.store.output_folder import writing_to
from tvm_matrix.store.replacing_results import claim_for_results
from tvm_matrix.triage.answering import Answering, Row
from tvm_matrix.triage.examining import Examiner
from tvm_matrix.triage.lifting import LIFTED, Lifter
from tvm_matrix.triage.question import Question, check_amount
from tvm_matrix.triage.report.evidence import evidence_remarks
from tvm_matrix.triage.report.printed import printed_by
from tvm_matrix.triage.report.save import check_saveable, inputs_path, save_case, write_specimen
from tvm_matrix.triage.report.script_remarks import lacks_of, row_remarks
from tvm_matrix.triage.report.speed_sentence import speed_remarks, speed_sentences
from tvm_matrix.triage.report.tables import comment
from tvm_matrix.triage.report.tried import Printed, Tried
from tvm_matrix.triage.report.verdict import verdict_sentence
from tvm_matrix.triage.report.writeup import COMMENT_FILE, write_extras
from tvm_matrix.triage.search.trials import Budget, Trial, is_failure, on_its_draw, record_of
from tvm_matrix.triage.subject.forms import Brought
from tvm_matrix.triage.subject.loading import Subject
from tvm_matrix.triage.subject.scripts import source_of
from tvm_matrix.triage.timed_rows import with_timings

# Seconds. After a wait this long, examining a model will be slow too.
_WORTH_AN_EARLY_WORD = 5


class Extras(NamedTuple):
    """What is wanted beyond the verdicts."""

    out: Path | None
    variants: bool
    save: Path | None
    report: str | None
    budget: float
    # The releases whose published tests of operators are to be quoted.
    recorded: Sequence[str] = ()


def try_file(question: Question, extras: Extras, progress: Progress) -> Tried:
    builds, items = question.options.builds(), question.brought
    question.check(progress)
    _check(question, extras)
    left_out = list(question.forms.left_out)
    with Isolated() as helper, contextlib.ExitStack() as stack:
        helper.load_meanwhile("tvm_matrix.suites.freeze")
        session: _Session | None = None
        for index, item in enumerate(items):
            try:
                progress.doing(f"reading {item.title}, and asking the oracle")
                subjects = question.subjects(item, helper)
                if extras.save:
                    check_saveable(subjects[0], extras.save)
                # Only now, so that a file that is refused leaves nothing behind.
                if session is None:
                    settings = question.settings(progress, any(build.install for build in builds))
                    question.lines(subjects[0])
                    if extras.out:
                        claim_for_results(extras.out)
                    lab = stack.enter_context(Lab(builds, settings, progress))
                    session = _Session(
                        question, extras, progress, helper, lab, [build.id for build in builds]
                    )
                session.answer(item, subjects, files_left=len(items) - index)
            except BadInput as error:
                if len(items) == 1 or (session is None and index == len(items) - 1):
                    raise
                left_out.append(str(error))
        if session is None or not session.record.cases:
            raise BadInput("\n".join(left_out))
        return session.finish(left_out)


class _Session:
    """What has been found so far. One file is held in memory at a time."""

    def __init__(
        self,
        question: Question,
        extras: Extras,
        progress: Progress,
        helper: Isolated,
        lab: Lab,
        builds: list[str],
    ) -> None:
        self.question, self.extras, self.progress = question, extras, progress
        self.helper, self.lab = helper, lab
        self.examiner = Examiner(
            lab, helper, progress, extras.variants, question.options.cuda_arch.lower(), extras.out
        )
        self.answering = Answering(question, lab, Lifter(question, helper), builds)
        self.record = Record({}, {}, {}, {})
        self.seconds_left = extras.budget
        self.started = time.monotonic()
        self.lacking: dict[tuple[str, str], list[str]] = {}
        self.remarks: list[str] = []
        self.printed: list[Printed] = []
        self.listings: list[tuple[str, str, str]] = []
        self.files: list[Path] = []

    def answer(self, item: Brought, subjects: Sequence[Subject], files_left: int) -> None:
        self.progress.doing(f"trying {item.title}")
        rows, remarks = self.answering.rows(item, subjects)
        if self.question.options.time:
            rows = [with_timings(self.lab, row) for row in rows]
        self.remarks += remarks
        if self.extras.variants and not any(row.subject.specimen for row in rows):
            self.remarks.append(f"No variant was tried, because {item.title} gave no ONNX model.")
        parts = [record_of(self.lab, row.trials) for row in rows]
        own = _joined(parts)
        is_first = not self.record.cases
        self.record = _joined([self.record, own])
        lacks = lacks_of([trial for row in rows for trial in row.trials], own.builds)
        self.lacking |= {key: [one.name for one in found] for key, found in lacks.items()}
        if time.monotonic() - self.started > _WORTH_AN_EARLY_WORD and any(
            row.subject.specimen for row in rows
        ):
            sentence = verdict_sentence(report_of(own).results, self.lacking)
            self.progress.say(f"{item.title}: " * (len(self.question.brought) > 1) + sentence)
        self._write_report(is_first)
        for index, (row, part) in enumerate(zip(rows, parts, strict=True)):
            sharers = files_left - 1 + sum(map(_has_nodes_to_find, rows[index:]))
            alone = len(rows) == len(self.question.brought) == 1
            self._look_into(row, report_of(part).results, self.seconds_left / max(sharers, 1), alone)
        if self.extras.save:
            self._save(rows, self.extras.save)

    def finish(self, left_out: list[str]) -> Tried:
        results = report_of(self.record).results
        sentence = "\n".join([verdict_sentence(results, self.lacking), *speed_sentences(results)])
        remarks = [*self.remarks, *speed_remarks(results), *(f"Not tried: {cause}" for cause in left_out)]
        if self.extras.recorded:
            remarks += evidence_remarks(results, self.extras.recorded)
        if out := self.extras.out:
            with writing_to(out, "try") as folder:
                folder.write_text(
                    COMMENT_FILE, comment(results, sentence, remarks, self.listings, self.printed)
                )
            self.files = [*(file for file in self.files if file != out / COMMENT_FILE), out / COMMENT_FILE]
        return Tried(
            results, sentence, tuple(remarks), tuple(self.files), tuple(self.printed), tuple(left_out)
        )

    def _write_report(self, is_first: bool) -> None:
        if self.extras.out and is_first:
            write_report(self.extras.out, report_of(self.record), "try", self.question.sources)
        elif self.extras.out:
            with writing_to(self.extras.out, "try") as folder:
                write_report_files(folder, report_of(self.record))

    def _look_into(self, row: Row, results: Results, seconds: float, alone: bool) -> None:
        subject, info, out = row.subject, row.subject.case.info, self.extras.out
        order = [cell.key for cell in results.cells]
        trials = sorted(row.trials, key=lambda trial: order.index(trial.cell.key))
        remarks = [*subject.notes, *row_remarks(trials, self.record.builds)]
        # Each of several cases has a folder, named as its id.
        folder = out and (out if alone else out / info.id)
        if subject.specimen:
            remarks = self._look_into_model(subject, trials, results, remarks, seconds, folder)
        elif info.kind == "script":
            self.printed += printed_by(trials)
            self._keep_script(subject, trials)
        self.remarks += remarks if alone else [f"{info.title}: {remark}" for remark in remarks]

    def _look_into_model(
        self,
        subject: Subject,
        trials: list[Trial],
        results: Results,
        remarks: list[str],
        seconds: float,
        folder: Path | None,
    ) -> list[str]:
        """The nodes at fault, reproducers and workarounds. Returns `remarks`, with what those showed."""
        budget = Budget(seconds)
        found, scripts, workarounds = self.examiner.examine(subject, trials, results, budget, folder)
        self.seconds_left -= seconds - max(budget.end - time.monotonic(), 0)
        remarks = [*remarks, *found]
        fails = any(is_failure(trial.cell) for trial in trials)
        lifted = LIFTED in subject.case.info.tags
        if self.extras.out and folder and (fails or lifted or folder == self.extras.out):
            with writing_to(self.extras.out, "try") as out:
                self.files += write_extras(
                    folder, out.writing_at, subject, results, remarks, scripts, workarounds
                )
                if lifted and subject.specimen:
                    write_specimen(folder / "model.onnx", subject.specimen, out.writing_at)
                    self.files += [folder / "model.onnx", inputs_path(folder / "model.onnx")]
            if len(self.question.brought) == 1:
                whose = f" ({subject.case.info.title})" * (folder != self.extras.out)
                self.listings += [(name + whose, "python", text) for name, text in scripts.items()]
        return remarks

    def _keep_script(self, subject: Subject, trials: Sequence[Trial]) -> None:
        """The script as it ran. A ported copy is named after the newest build that it ran on."""
        builds = {source_of(trial.case): trial.cell.build for trial in trials}
        out, alone = self.extras.out, len(self.question.brought) == 1
        for source, build in builds.items() if out else ():
            name = f"ported_for_{build}.py" if subject.case.info.tags else "reproduce_script.py"
            assert out
            path = out / name if alone else out / subject.case.info.id / name
            if path.resolve() != subject.path.resolve():
                with writing_to(out, "try") as folder:
                    folder.write_text(path.relative_to(out).as_posix(), source)
            self.files.append(path)
            self.listings += [(name, "python", source)] * alone

    def _save(self, rows: Sequence[Row], folder: Path) -> None:
        """Of a script, a model that fails is the better case: it needs no package and no old name."""
        failing = [row for row in rows if _has_nodes_to_find(row)]
        subject, trials = (failing or rows)[0]
        failure = next((trial for trial in reversed(trials) if is_failure(trial.cell)), None)
        check_saveable(subject, folder)
        telling = on_its_draw(subject, failure)[0] if failure else subject
        save_case(telling, folder, failure.cell if failure else None, self.extras.report)


def _has_nodes_to_find(row: Row) -> bool:
    return row.subject.specimen is not None and any(is_failure(trial.cell) for trial in row.trials)


def _joined(records: Sequence[Record]) -> Record:
    return Record(
        builds={key: value for record in records for key, value in record.builds.items()},
        cases={key: value for record in records for key, value in record.cases.items()},
        expectations={key: value for record in records for key, value in record.expectations.items()},
        observations={key: value for record in records for key, value in record.observations.items()},
    )


def _check(question: Question, extras: Extras) -> None:
    check_amount("--budget", extras.budget)
    if extras.report and not re.fullmatch(r"https?://\S+", extras.report):
        raise BadInput(f"--report: '{extras.report}' is not a link that begins with https://")
    if extras.save and (len(question.brought) > 1 or question.brought[0].kind == "module"):
        raise BadInput("--save writes the case of one model or script.")
