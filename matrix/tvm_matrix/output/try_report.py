"""This module looks into the failures that `try` meets, and writes up each file before the next is read."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import Cell, Record, Results
from tvm_matrix.onnx_tools.onnx_weights import save_model
from tvm_matrix.output.triage_folder import write_results, writing_in
from tvm_matrix.programs.kinds import KINDS
from tvm_matrix.programs.onnx.reproducer import MODEL_COPY
from tvm_matrix.programs.onnx.saving import inputs_path, write_specimen
from tvm_matrix.programs.script import source_of
from tvm_matrix.programs.subject import Subject
from tvm_matrix.render.triage.evidence import evidence_remarks
from tvm_matrix.render.triage.printed import Printed, printed_by
from tvm_matrix.render.triage.remarks import row_remarks
from tvm_matrix.render.triage.sentences import (
    attempt_sentences,
    behaviour,
    finding_sentences,
    named_build,
    remedy_sentences,
)
from tvm_matrix.render.triage.speed import speed_remarks, speed_sentences
from tvm_matrix.render.triage.tables import comment
from tvm_matrix.render.triage.verdict import verdict_sentence
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.triage.intake.question import Question
from tvm_matrix.triage.lifting import LIFTED
from tvm_matrix.triage.porting import lacked_by
from tvm_matrix.triage.search.bench import Trial, is_failure, record_of
from tvm_matrix.triage.search.failure import Failure
from tvm_matrix.triage.search.locate import find_nodes
from tvm_matrix.triage.search.special_values import try_special_values
from tvm_matrix.triage.search.variants import try_variants

_COMMENT_FILE = "comment.md"
# Seconds. After a wait this long, examining a model will be slow too.
_WORTH_AN_EARLY_WORD = 5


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
    printed: tuple[Printed, ...]
    # Files among several that could not be tried, each with the cause.
    left_out: tuple[str, ...]

    @property
    def cells(self) -> tuple[Cell, ...]:
        return self.results.cells


class TryReport:
    """Holds what has been found so far. Without `out`, nothing is written and no reproducer is made."""

    def __init__(self, question: Question, out: Path | None, variants: bool, budget: float) -> None:
        self._question, self._out, self._variants, self._seconds_left = question, out, variants, budget
        self._one_file, self._started = len(question.brought) == 1, time.monotonic()
        self.record = Record({}, {}, {}, {})
        self.remarks: list[str] = []
        self._lacking: dict[tuple[str, str], list[str]] = {}
        self._printed: list[Printed] = []
        self._listings: list[tuple[str, str]] = []
        self._files: list[Path] = []

    def add(self, title: str, rows: Sequence[tuple[Subject, list[Trial]]], later_files: int) -> None:
        """Takes the subjects of one file. Those that fail share the budget with the files still to come."""
        has_model = any(subject.specimen for subject, _ in rows)
        if self._variants and not has_model:
            self.remarks.append(f"No variant was tried, because {title} gave no ONNX model.")
        every = [trial for _, trials in rows for trial in trials]
        own, is_first = record_of(every), not self.record.cases
        for table in ("builds", "cases", "expectations", "observations"):
            getattr(self.record, table).update(getattr(own, table))
        for trial in every:
            if missing := lacked_by(trial):
                self._lacking[trial.cell.case, trial.cell.build] = [one.name for one in missing]
        if has_model and time.monotonic() - self._started > _WORTH_AN_EARLY_WORD:
            sentence = verdict_sentence(judge_record(own), self._lacking)
            self._question.progress.say(sentence if self._one_file else f"{title}: {sentence}")
        if self._out:
            write_results(self._out, self.record, self._question.sources, is_first)
        for index, (subject, trials) in enumerate(rows):
            sharers = later_files + sum(is_failing_model(*row) for row in rows[index:])
            self._look_into(subject, trials, max(sharers, 1), alone=self._one_file and len(rows) == 1)

    def finish(self, left_out: Sequence[str], recorded: Sequence[str]) -> Tried:
        """`recorded` names the releases whose published tests of operators are to be quoted."""
        results = judge_record(self.record)
        sentence = "\n".join([verdict_sentence(results, self._lacking), *speed_sentences(results)])
        remarks = [*self.remarks, *speed_remarks(results), *(f"Not tried: {cause}" for cause in left_out)]
        if recorded:
            remarks += evidence_remarks(results, recorded)
        if self._out:
            text = comment(results, sentence, remarks, self._listings, self._printed)
            self._files.append(self._write(self._out / _COMMENT_FILE, text))
        return Tried(
            results, sentence, tuple(remarks), tuple(self._files), tuple(self._printed), tuple(left_out)
        )

    def _look_into(self, subject: Subject, trials: list[Trial], sharers: int, alone: bool) -> None:
        info, order = subject.case.info, [cell.key for cell in judge_record(record_of(trials)).cells]
        trials = sorted(trials, key=lambda trial: order.index(trial.cell.key))
        remarks = [*subject.notes, *row_remarks(trials)]
        if subject.specimen:
            # Each of several cases has a folder, named as its id.
            folder = self._out and (self._out if alone else self._out / info.id)
            remarks += self._examine(subject, trials, self._seconds_left / sharers, folder, remarks)
        elif info.kind_traits.runs_itself:
            self._printed += printed_by(trials)
            self._keep_script(subject, trials)
        self.remarks += remarks if alone else [f"{info.title}: {remark}" for remark in remarks]

    def _examine(
        self, subject: Subject, trials: list[Trial], seconds: float, folder: Path | None, earlier: list[str]
    ) -> list[str]:
        """Looks for workarounds and the nodes at fault, writes reproducers, and says what they showed."""
        bench, doing, info = self._question.bench, self._question.progress.doing, subject.case.info
        fails, attempts = is_failing_model(subject, trials), None
        with bench.within(seconds):
            # Variants were asked for, so they come before what would use up the budget.
            if self._variants and fails:
                doing(f"trying variants of {info.title}")
                attempts = try_variants(bench, subject, trials)
            doing(f"looking for the nodes at fault in {info.title}")
            found = find_nodes(bench, subject, trials)
            scripts, checks = self._write_reproducers(subject, trials, folder) if folder else ([], [])
            doing(f"trying NaN and other special values on {info.title}")
            found += try_special_values(bench, subject, trials)
            self._seconds_left -= seconds - bench.seconds_left
        remarks = [*finding_sentences(found), *remedy_sentences([trial.cell for trial in trials])]
        remarks += [*(attempt_sentences(attempts) if attempts else ()), *checks]
        if self._out and folder and subject.specimen:
            if folder != self._out and (fails or LIFTED in info.tags):
                results = judge_record(record_of(trials))
                text = comment(results, verdict_sentence(results), [*earlier, *remarks], scripts)
                self._files.append(self._write(folder / _COMMENT_FILE, text))
            variants = {one.variant.name: one.variant for one in (attempts.workarounds if attempts else ())}
            with writing_in(self._out) as writing:
                for name, variant in variants.items():
                    self._files.append(folder / f"workaround_{name}.onnx")
                    save_model(variant.specimen.model, self._files[-1], writing)
                if LIFTED in info.tags:
                    write_specimen(folder / MODEL_COPY, subject.specimen, writing)
                    self._files += [folder / MODEL_COPY, inputs_path(folder / MODEL_COPY)]
            whose = "" if folder == self._out else f" ({info.title})"
            self._listings += [(name + whose, text) for name, text in scripts if self._one_file]
        return remarks

    def _write_reproducers(
        self, subject: Subject, trials: Sequence[Trial], folder: Path
    ) -> tuple[list[tuple[str, str]], list[str]]:
        """Returns the name and text of a script for each lane that fails, and what running each showed."""
        reproduce, made, remarks = KINDS[subject.case.info.kind].reproduce, [], []
        assert reproduce and subject.specimen and self._out
        for lane, trial in {trial.cell.lane: trial for trial in trials if is_failure(trial.cell)}.items():
            failure, build = Failure(self._question.bench, subject, trial), trial.build
            seen = f"{lane} {behaviour(trial.cell, trial.case.info.invalid)} on {named_build(build)}."
            architecture = build.one_cuda_arch or self._question.options.cuda_arch.lower()
            made.append(script := reproduce(failure.subject, lane, seen, architecture))
            self._files.append(self._write(folder / script.name, script.text))
            if script.data:
                self._write((folder / script.name).with_suffix(".npz"), script.data)
            remarks.append(f"{script.name} {outcome_of_reproducer(script.for_probe, failure)}")
        if any(script.needs_copy for script in made):
            with writing_in(self._out) as writing:
                save_model(subject.specimen.model, folder / MODEL_COPY, writing)
        return [(script.name, script.text) for script in made], remarks

    def _keep_script(self, subject: Subject, trials: Sequence[Trial]) -> None:
        """Writes the script as it ran. A ported copy is named after the newest build that it ran on."""
        if not self._out:
            return
        for source, build in {source_of(trial.case): trial.cell.build for trial in trials}.items():
            name = f"ported_for_{build}.py" if subject.case.info.tags else "reproduce_script.py"
            path = self._out / name if self._one_file else self._out / subject.case.info.id / name
            self._files.append(
                path if path.resolve() == subject.path.resolve() else self._write(path, source)
            )
            if self._one_file:
                self._listings.append((name, source))

    def _write(self, path: Path, content: str | bytes) -> Path:
        assert self._out
        with writing_in(self._out) as writing, writing(path) as stream:
            stream.write(content.encode(errors="replace") if isinstance(content, str) else content)
        return path


def is_failing_model(subject: Subject, trials: Sequence[Trial]) -> bool:
    return subject.specimen is not None and any(is_failure(trial.cell) for trial in trials)


def outcome_of_reproducer(reproducer: str, failure: Failure) -> str:
    if failure.trial.cell.outcome == "timeout":
        return "was not run, because it would only time out"
    try:
        result = "failed" if failure.is_shown_by(reproducer) else "did NOT fail"
    except OutOfTime:
        return "was not run, because --budget ran out"
    return f"was run on {failure.trial.cell.build}, and {result} in the same way"
