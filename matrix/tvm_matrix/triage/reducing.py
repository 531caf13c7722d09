"""This module finds the failure that `reduce` follows, and has the program's kind shrink it."""

from collections.abc import Iterator

from tvm_matrix.errors import BadInput, Broken
from tvm_matrix.model import FAILURES
from tvm_matrix.onnx_tools.cutting import Cutter
from tvm_matrix.programs.kinds import KINDS
from tvm_matrix.programs.subject import Subject
from tvm_matrix.triage.intake.question import Question
from tvm_matrix.triage.search.failure import Failure
from tvm_matrix.triage.search.locate import locate_fault
from tvm_matrix.triage.trying import try_subjects


def failure_to_reduce(question: Question) -> Failure:
    """The question names one build and one lane. Of a script, a model that fails is taken."""
    rows, _ = try_subjects(question, question.brought[0], [question.only_subject()])
    rows = [(one, trials) for one, trials in rows if one.specimen and KINDS[one.case.info.kind].shrink]
    if not rows:
        raise BadInput(f"reduce shrinks an ONNX model, and {question.files[0]} gave none.")
    subject, (trial,) = max(rows, key=lambda row: row[1][0].cell.outcome in FAILURES)
    for note in subject.notes:
        question.progress.say(note)
    cell = trial.cell
    if cell.outcome not in FAILURES:
        problem = Broken if cell.outcome == "broken" else BadInput
        state = f"{subject.case.info.title} is {cell.outcome} on {cell.lane} {cell.build}"
        raise problem(f"There is no failure to reduce: {state}. {cell.message}")
    return Failure(question.bench, subject, trial)


def ever_smaller(failure: Failure) -> Iterator[Subject]:
    """Yields each smaller subject that fails alike. Raises OutOfTime at the end of the bench's budget."""
    bench, best = failure.bench, failure.subject
    shrink = KINDS[best.case.info.kind].shrink
    assert shrink
    fault = best.specimen and locate_fault(failure, Cutter(bench.oracle, best.specimen), look_earlier=False)
    for subject in shrink(bench.oracle, best, failure.recurs_in, fault.node if fault else None):
        if subject is not best:
            yield (best := subject)
        bench.check_time()
