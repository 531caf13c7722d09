"""This module judges one of a project's own tests. Neither a failure nor a skip is ever a pass."""

import re
from collections.abc import Callable

from tvm_matrix.judge.cuda_errors import NO_DEVICE
from tvm_matrix.judge.decision import Decision
from tvm_matrix.judge.drift import old_spelling, renamed_field
from tvm_matrix.judge.missing_names import raised_for_the_case
from tvm_matrix.judge.scripts import LACKS_CUDA, OTHER_MODULE
from tvm_matrix.model import Observation, Raised, Reason
from tvm_matrix.names.shipped import ever_existed


def decide_test(observation: Observation, plainly: Callable[[Observation], Decision]) -> Decision:
    if observation.raised is None:
        return plainly(observation)
    raised = raised_for_the_case(observation.raised, observation)
    if found := OTHER_MODULE.search(raised.text):
        message = f"The test needs the module {found[1]}. Add its package or its folder with --with."
        return Decision("not-run", message, reason=Reason(code="missing-package", name=found[1]))
    if LACKS_CUDA.search(raised.text) or (NO_DEVICE.search(raised.text) and not observation.simulation):
        message = f"The test needs CUDA. --target cuda-sim simulates a device. {raised.line}"
        return Decision("not-run", message, reason=Reason(code="needs-cuda"))
    # An assertion's text may quote any error.
    if raised.origin == "case" and raised.type in ("AssertionError", "Failed"):
        return Decision("wrong", f"The test's own check failed. {raised.line}")
    if drifted := old_spelling(raised) or (raised.origin == "case" and renamed_field(raised)):
        return drifted
    return _with_whole_name(plainly(observation), raised)


def _with_whole_name(decision: Decision, raised: Raised) -> Decision:
    """Python stops at `tvm.nd`, but what replaces `tvm.nd.array` is of more use."""
    reason = decision.reason
    if not (reason and reason.code == "missing-name" and reason.name) or reason.keyword:
        return decision
    name = reason.name
    written = re.findall(
        rf"^ {{4}}.*?\.{re.escape(name.rpartition('.')[2])}((?:\.\w+)+)", raised.traceback, re.M
    )
    for word in written[-1].split(".")[1:] if written else ():
        if not ever_existed(f"{name}.{word}"):
            break
        name = f"{name}.{word}"
    return decision._replace(reason=reason.model_copy(update={"name": name}))
