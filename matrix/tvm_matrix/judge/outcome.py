"""This module decides a cell's outcome from what was observed."""

import re
from collections.abc import Callable
from typing import assert_never

from tvm_matrix.judge import cuda_errors, messages
from tvm_matrix.judge.card_faults import card_fault_in
from tvm_matrix.judge.decision import Decision, not_judged
from tvm_matrix.judge.missing_names import (
    is_about_its_own_names,
    missing_name,
    misspelt_name,
    raised_for_the_case,
)
from tvm_matrix.judge.outputs import decide_outputs
from tvm_matrix.judge.patterns import found_in
from tvm_matrix.judge.project_tests import decide_test
from tvm_matrix.judge.scripts import decide_script
from tvm_matrix.judge.simulated import decide_simulated
from tvm_matrix.model import FAILURES, Case, CaseInfo, Expectation, Observation, Raised, Reason

# Exceptions that speak of the machine, whoever raised them.
_ENVIRONMENT_FAULT = re.compile(
    r"No module named '(?!tvm)|No space left on device|Disk quota exceeded|Too many open files"
    r"|Read-only file system|can't start new thread|Resource temporarily unavailable"
)
# What TVM says when it folds constants that divide by zero.
_BY_ZERO = re.compile(r"(divide|division|modulo|mod) by (zero|0)", re.IGNORECASE)


def capture_of(observation: Observation) -> messages.Capture:
    raised = observation.raised or Raised(type="", text="")
    return messages.Capture(
        exception_type=raised.type,
        exception_text=raised.text,
        traceback=raised.traceback,
        stdout=observation.stdout,
        stderr=observation.stderr,
        signal=observation.signal,
    )


def decide_case(case: Case, observation: Observation) -> Decision:
    return decide(case.info, case.expectation, observation)


def decide(case: CaseInfo, expectation: Expectation, observation: Observation) -> Decision:
    def as_on_a_card(seen: Observation) -> Decision:
        if case.kind_traits.is_a_test:
            return decide_test(seen, lambda one: _decide_plainly(case, expectation, one))
        if seen.script:
            return decide_script(case, expectation, seen, seen.script, _decide_plainly)
        return _decide_plainly(case, expectation, seen)

    if observation.simulation:
        decision = decide_simulated(case, observation, observation.simulation, as_on_a_card)
    else:
        decision = as_on_a_card(observation)
    if observation.in_reference and decision.outcome in FAILURES:
        return not_judged(
            f"It was not judged: the run that it is compared with ended in '{decision.outcome}'."
        )
    return decision


def _decide_plainly(case: CaseInfo, expectation: Expectation, observation: Observation) -> Decision:
    if expectation.no_oracle and observation.ending == "returned":
        return not_judged(f"It ran without an error, but was not judged. {expectation.no_oracle}")
    running = observation.stage == "run"
    if expectation.no_oracle and expectation.doubtful_inputs and (running or observation.ending == "memory"):
        did = "compiled" if running else "stopped"
        return not_judged(f"It {did}, but was not judged. {expectation.no_oracle}")
    if _stopped_at_the_undefined(expectation, observation):
        return not_judged(f"It stopped, but was not judged. {case.note or ''}".rstrip())
    match observation.ending:
        case "returned":
            return _returned(case, expectation, observation)
        case "raised":
            return _raised(case, expectation, observation)
        case "compiled":
            return _compiled(observation)
        case "signal" | "exit" if observation.stage is None:
            return Decision("broken", "The cell's process ended before the case began.")
        case "signal" if fault := _machine_fault(observation, observation.stderr):
            # TVM aborts when CUDA fails in a destructor.
            return Decision("broken", f"The environment failed, with {fault}.")
        case "exit" | "timeout" if fault := _machine_fault(observation, observation.stderr, card_fault_in):
            # A library may exit on CUDA's error, and a call to a lost card may never return.
            return Decision("broken", f"The environment failed, with {fault}.")
        case "signal":
            return Decision("crash")
        case "exit":
            return Decision(
                "crash", f"The process exited with status {observation.exit_code}, and no result."
            )
        case "memory":
            return Decision("crash", f"Killed at the memory limit of {observation.detail}.")
        case "timeout":
            return Decision("timeout", f"Not finished after {observation.detail}.")
        case "absent":
            return Decision("n/a", observation.detail)
        case "unavailable":
            return Decision("not-run", observation.detail)
        case "harness":
            return Decision("broken", observation.detail)
        case other:
            assert_never(other)


def _stopped_at_the_undefined(expectation: Expectation, observation: Observation) -> bool:
    """TVM may refuse what ONNX does not define. It may even crash where an undefined value is an index."""
    if observation.ending not in ("raised", "signal", "exit", "memory", "timeout"):
        return False
    running, raised = observation.stage == "run", observation.raised
    refused = raised is not None and (running or bool(_BY_ZERO.search(raised.text)))
    return (expectation.doubtful_inputs and running) or (expectation.may_refuse and refused)


def _compiled(observation: Observation) -> Decision:
    built = "The CUDA kernels compiled."
    if not observation.cubin_bytes:
        built = "It compiled, with no CUDA kernel: TVM folded the program, or left it to run on the host."
    why = f"the GPU is not usable. {observation.detail}" if observation.detail else "there is no GPU."
    return Decision("compiled", f"{built} Nothing ran, because {why}")


def _returned(case: CaseInfo, expectation: Expectation, observation: Observation) -> Decision:
    if case.invalid:
        return Decision("wrong", "The program is invalid, and TVM accepted it.")
    if case.kind_traits.runs_itself:
        return Decision("pass")
    try:
        return decide_outputs(case, expectation, observation)
    except (ValueError, TypeError) as error:
        return Decision("broken", f"The stored outputs cannot be read: {error}")


def _machine_fault(
    observation: Observation, text: str, find: Callable[[str], str | None] = cuda_errors.machine_fault_in
) -> str | None:
    """CUDA answers an impossible size as it does a full card. Only the simulator tells them apart."""
    findings = observation.simulation.findings if observation.simulation else ()
    if any(finding.kind == "impossible-size" for finding in findings):
        return None
    return find(text)


def _raised(case: CaseInfo, expectation: Expectation, observation: Observation) -> Decision:
    raised = observation.raised
    if raised is None:
        return Decision("broken", "The exception was not kept.")
    capture, reason = capture_of(observation), expectation.reason
    owner = f"reason of {case.id}"
    as_declared = case.invalid and reason and found_in(reason, messages.statements(capture), owner)
    if not as_declared:
        own = raised_for_the_case(raised, observation)
        # TVMScript also reports names that TVM's own code lacks, and those are no fault of a project's.
        raised = raised if case.kind_traits.is_a_test and not missing_name(own) else own
    line = raised.line
    if (
        case.kind_traits.runs_itself
        and not observation.simulation
        and cuda_errors.NO_DEVICE.search(raised.text)
    ):
        message = f"The script needs a CUDA device. --target cuda-sim gives it a simulated one. {line}"
        return Decision("not-run", message, reason=Reason(code="needs-cuda"))
    if _ENVIRONMENT_FAULT.search(raised.text) or _machine_fault(observation, raised.text):
        return Decision("broken", f"The environment failed. {line}")
    if raised.origin == "probe" or observation.stage is None:
        return Decision("broken", f"The harness failed. {line}")
    if raised.origin == "case":
        # Python refuses a bad call to a function of TVM before it enters that function.
        if as_declared and raised.type == "TypeError":
            return Decision("pass")
        return _raised_by_the_case(case, raised)
    if as_declared or (case.invalid and reason is None):
        return Decision("pass")
    return Decision("unsupported" if messages.says_unsupported(capture) else "error")


def _raised_by_the_case(case: CaseInfo, raised: Raised) -> Decision:
    line = raised.line
    if not is_about_its_own_names(raised, case) and (missing := missing_name(raised)):
        subject = "test" if case.kind_traits.is_a_test else "case"
        return Decision("n/a", f"This release lacks what the {subject} uses. {line}", reason=missing)
    if case.kind_traits.is_a_test:
        return Decision("error", f"The test failed in the project's own code. {line}")
    if name := misspelt_name(raised):
        return Decision("broken", f"The case uses {name}, which no release of TVM is known to have. {line}")
    if case.kind_traits.runs_itself and raised.type == "AssertionError":
        return Decision("wrong", f"The script's own check failed. {line}")
    if case.kind_traits.runs_itself and raised.type == "SystemExit":
        return Decision("error", f"The script reported a failure. {line}")
    return Decision("broken", f"The case's own code failed. {line}")
