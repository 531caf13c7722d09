"""This module judges a report's script, which may print, catch or leave unchecked what it shows."""

import re
from collections.abc import Callable

from tvm_matrix.judge.card_faults import card_fault_in
from tvm_matrix.judge.decision import Decision
from tvm_matrix.judge.drift import drift
from tvm_matrix.model import CaseInfo, Expectation, Observation, Raised, Reason, ScriptRun

Decide = Callable[[CaseInfo, Expectation, Observation], Decision]

OTHER_MODULE = re.compile(r"No module named '(?!tvm)(\w+)")
LACKS_CUDA = re.compile(r"target\.build\.(cuda|nvptx) is not enabled|Device API (cuda|gpu) is not enabled")
_NO_FILE = re.compile(r"(?:No such file or directory: '|Load model from )(.{1,200}?)(?:'| failed.*exist)")
_ASSERTS_A_DEVICE = re.compile(r"^ +assert .*(\.exist\b|cuda\.is_available\()", re.MULTILINE)
_UNCHECKED, _NEEDS_CUDA = Reason(code="unchecked"), Reason(code="needs-cuda")


def decide_script(
    case: CaseInfo, expectation: Expectation, observation: Observation, run: ScriptRun, plainly: Decide
) -> Decision:
    raised = observation.raised
    if raised and (excuse := _not_a_failure(raised, observation, run)):
        return excuse
    decision = plainly(case, expectation, observation)
    if raised and decision.outcome == "broken" and card_fault_in(raised.text):
        # The script only passed on the card's failure, which is no report about TVM.
        return decision
    if raised and raised.origin == "case" and run.act == "raise" and decision.outcome == "broken":
        decision = Decision("error", f"The script reported a failure. {raised.line}")
    if raised and raised.type == "Failed" and decision.outcome == "broken":  # pytest's
        decision = Decision("wrong", f"The script's own check failed. {raised.text.strip()[:300]}")
    compared = _compared(case, expectation, run, plainly)
    wrong = next((found for found in compared if found.outcome == "wrong"), None)
    # With a model left over, a match of the others says too little.
    all_right = bool(compared) and not run.left_out and {found.outcome for found in compared} == {"pass"}
    if decision.outcome in ("error", "unsupported") and _only_refused(expectation, raised, run):
        refusal = Decision("pass", "TVM raised an exception only over a model that is invalid.")
        return wrong or (refusal if all_right else refusal._replace(reason=_UNCHECKED))
    if decision.outcome == "wrong" and all_right:
        message = f"TVM's outputs match the oracle. {decision.message}"
        return decision._replace(message=message, reason=Reason(code="own-check"))
    if decision.outcome in ("n/a", "not-run", "wrong") or (raised and raised.origin != "case"):
        return decision._replace(note="The script caught the exception.") if run.caught else decision
    # The script's author chose a tolerance, and it was met.
    if wrong and not (run.has_tolerance and decision.outcome == "pass"):
        return wrong
    if decision.outcome != "pass" or run.checks:
        return decision
    if all_right:
        return Decision("pass", "It checks nothing itself. What TVM returned to it matches the oracle.")
    return Decision("pass", "Ran to the end. Nothing was checked.", reason=_UNCHECKED)


def _compared(case: CaseInfo, expectation: Expectation, run: ScriptRun, plainly: Decide) -> list[Decision]:
    """Returns, for each model, a verdict on what TVM gave the script."""
    # Without the script's kind, a case is judged by its outputs.
    as_model, found = CaseInfo(**{name: value for name, value in case if name != "kind"}), []
    for one in run.handed:
        wanted = Expectation(scaled=True) if one.reference else expectation.handed.get(one.key)
        if one.key in expectation.invalid_handed and one.outputs:
            found.append(Decision("wrong", "The script's model is invalid, and TVM accepted it."))
        elif one.key in expectation.invalid_handed and one.raised:
            found.append(Decision("pass"))
        elif one.outputs and wanted:
            seen = {name: getattr(one, name) for name in ("outputs", "reference", "reference_error")}
            first_draw = wanted.model_copy(update={"further": ()})
            found.append(plainly(as_model, first_draw, Observation(ending="returned", **seen)))
        else:
            found.append(Decision("not-run"))
    return found


def _only_refused(expectation: Expectation, raised: Raised | None, run: ScriptRun) -> bool:
    failed = {one.key for one in run.handed if one.raised}
    by_tvm = bool(raised and raised.origin == "tvm")
    return by_tvm and bool(failed) and not run.left_out and failed <= set(expectation.invalid_handed)


def _not_a_failure(raised: Raised, observation: Observation, run: ScriptRun) -> Decision | None:
    """Recognises what stopped the script before it could show anything about TVM."""
    own = raised.origin == "case"
    if found := OTHER_MODULE.search(raised.text):
        message = (
            f"The script needs the module {found[1]}. If that is a package that you trust, add it with "
            "--with PACKAGE. If it is a file of the report, put it beside the script."
        )
        return Decision("not-run", message, reason=Reason(code="missing-package", name=found[1]))
    if own and (found := _NO_FILE.search(raised.text)):
        message = f"The script reads {found[1]}, which is not beside it."
        return Decision("broken", message, reason=Reason(code="missing-file", name=found[1]))
    if own and raised.type == "SystemExit" and "argparse.py" in raised.traceback:
        said = observation.stderr.strip().rpartition("error: ")[2][:300]
        return Decision("broken", f"The script is run with no arguments. Give it defaults: {said}")
    if LACKS_CUDA.search(raised.text):
        return Decision("not-run", "The script needs CUDA, and this build has none.", reason=_NEEDS_CUDA)
    if own and not observation.simulation and _ASSERTS_A_DEVICE.search(raised.traceback):
        return Decision("not-run", f"The script needs a device. {raised.line}", reason=_NEEDS_CUDA)
    return drift(raised, observation, run)
