"""A failure is one failing cell, used as a predicate: does another case fail there in the same way?"""

import dataclasses

from tvm_matrix.judge.outputs import tolerances
from tvm_matrix.judge.readings import draw_mismatches
from tvm_matrix.model import Case, Observation
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.oracle import Answer, ask
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.cases import with_program
from tvm_matrix.programs.onnx.loading import case_like
from tvm_matrix.programs.script import script_case
from tvm_matrix.programs.subject import Subject
from tvm_matrix.triage.search.bench import Bench, Trial


class Failure:
    def __init__(self, bench: Bench, subject: Subject, trial: Trial) -> None:
        self.bench = bench
        self.subject, self.trial = on_its_draw(subject, trial)

    def recurs_in(self, case: Case) -> bool:
        # Only an invalid program can be wrongly accepted.
        if self.trial.cell.outcome == "wrong" and case.info.invalid != self.trial.case.info.invalid:
            return False
        return fails_alike(self._run(case), self.trial)

    def is_shown_by(self, reproducer: str) -> bool:
        """Whether this script, run on the build, fails as the subject did."""
        case, first = self.trial.case, self.trial.cell
        table = CaseFile(title="reproducer", frontends=(first.frontend,), timeout=case.timeout)
        script = script_case("try/reproducer", table, reproducer)
        _, seen, cell, _ = self._run(with_program(script, weights=case.program.stored_weights))
        if first.outcome == "wrong":
            return cell.outcome == "wrong"
        # It is judged as the model's own observation, so that the same facts go into its signature.
        as_model = self.bench.judge(self.trial.task(case), seen.model_copy(update={"stage": first.stage}))
        return fails_alike(as_model, self.trial)

    def run(self, part: Specimen) -> Trial:
        """Runs a part of the subject's model, and judges it against the oracle."""
        self.bench.check_time()
        return self._run(case_like(self.bench.oracle, self.subject, (part, ask(self.bench.oracle, part))))

    def attempt(self, part: Specimen) -> Trial:
        """Runs a part unjudged, and only as far as the stage of the failure. That needs no oracle."""
        self.bench.check_time()
        case = case_like(self.bench.oracle, self.subject, (part, Answer("unknown", reason="Not asked.")))
        stage = self.trial.cell.stage
        return self._run(with_program(case, until=stage) if stage in ("import", "compile") else case)

    def _run(self, case: Case) -> Trial:
        return self.bench.run([self.trial.task(case)])[0]


def fails_alike(trial: Trial, original: Trial) -> bool:
    cell, first = trial.cell, original.cell
    if (cell.outcome, cell.stage) != (first.outcome, first.stage) or (cell.caveat and not first.caveat):
        return False
    # These signatures name the model's operators, so they change with every cut.
    if first.outcome == "wrong":
        kinds = diverging_outputs(original).values()
        return not kinds or not set(kinds).isdisjoint(diverging_outputs(trial).values())
    if first.outcome in ("crash", "timeout"):
        seen, then = trial.observation, original.observation
        return (seen.ending, seen.signal) == (then.ending, then.signal)
    return cell.signature == first.signature


def diverging_outputs(trial: Trial) -> dict[int, str]:
    """Says what is wrong with each wrong output: its values, shape, dtype or structure, or their count."""
    expectation, actual = trial.case.expectation, trial.observation.outputs
    if expectation.outputs is None or actual is None:
        return {}
    if len(actual) != len(expectation.outputs):
        return {0: "count"}
    found = draw_mismatches(expectation.draws[0], actual, tolerances(expectation, expectation.noise))
    # A cut changes how far off the values are, and so whether that looks like rounding.
    return {mismatch.output: mismatch.aspect.replace("rounding", "values") for mismatch in found}


def on_its_draw(subject: Subject, trial: Trial) -> tuple[Subject, Trial]:
    """Returns the subject and the trial as if the draw that showed the failure had been the only one."""
    if len(subject.draws) < 2:
        return subject, trial
    number = trial.cell.mismatch.draw if trial.cell.mismatch else trial.observation.draw
    case, observation = one_draw(trial.case, trial.observation, number)
    subject = dataclasses.replace(subject, case=case, draws=(subject.draws[number],))
    return subject, trial._replace(case=case, observation=observation)


def one_draw(case: Case, seen: Observation, number: int) -> tuple[Case, Observation]:
    program, expectation = case.program, case.expectation
    if expectation.draws:
        expectation = expectation.with_draws(expectation.draws[number])
    inputs = (program.inputs, *program.further_inputs)[number]
    case = with_program(case, inputs=inputs, further_inputs=()).expecting(**dict(expectation))
    outputs = seen.outputs and (seen.outputs, *seen.further)[number]
    return case, seen.model_copy(update={"outputs": outputs, "further": (), "draw": 0})
