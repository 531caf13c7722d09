"""Spends `try`'s budget on one model: its workarounds, the nodes at fault, reproducers and special values."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.model import Results
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.progress import Progress
from tvm_matrix.store.output_folder import writing_to
from tvm_matrix.triage.report.sentences import attempt_sentences, finding_sentence, remedy_sentences
from tvm_matrix.triage.report.writeup import make_reproducers
from tvm_matrix.triage.search.findings import Attempts, Workaround, find_nodes, try_variants
from tvm_matrix.triage.search.special_values import try_special_values
from tvm_matrix.triage.search.trials import Bench, Budget, Trial, is_failure
from tvm_matrix.triage.subject.loading import Subject


class Examined(NamedTuple):
    remarks: list[str]
    # The reproducers, by their file names.
    scripts: dict[str, str]
    workarounds: list[Workaround]


@dataclass(frozen=True)
class Examiner:
    lab: Lab
    helper: Isolated
    progress: Progress
    tries_variants: bool
    cuda_arch: str
    # The output folder. Without one, no reproducer is made.
    out: Path | None

    def examine(
        self, subject: Subject, trials: Sequence[Trial], results: Results, budget: Budget, folder: Path | None
    ) -> Examined:
        """Reproducers are made only for a `folder`, which lies within the output folder."""
        search, title = (self.lab, self.helper, subject, trials, budget), subject.case.info.title
        attempts, tried = Attempts([], []), list[str]()
        scripts, checks = dict[str, str](), list[str]()

        def confirms(trial: Trial, script: str) -> bool:
            budget.check()
            return Bench(self.lab, self.helper, subject, trial, budget).confirms(script)

        with self.lab.until(budget.end):
            # They were asked for, so they come before what would use up the budget.
            if self.tries_variants and any(is_failure(trial.cell) for trial in trials):
                self.progress.doing(f"trying variants of {title}")
                tried = attempt_sentences(attempts := try_variants(*search))
            self.progress.doing(f"looking for the nodes at fault in {title}")
            findings = find_nodes(*search)
            if self.out and folder:
                with writing_to(self.out, "try") as out:
                    scripts, checks = make_reproducers(
                        subject, trials, results, confirms, self.cuda_arch, folder, out.writing_at
                    )
            self.progress.doing(f"trying NaN and other special values on {title}")
            findings += try_special_values(*search)
        remedies = remedy_sentences([trial.cell for trial in trials])
        return Examined(
            [*map(finding_sentence, findings), *remedies, *tried, *checks], scripts, attempts.workarounds
        )
