"""Works out how much time and memory a cell gets."""

from tvm_matrix.model import DEFAULT_SECONDS, Case
from tvm_matrix.runner.probe_client import Limits
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB, Settings

# onnx, numpy and TVM each copy a model's weights, some of them more than once.
_COPIES_OF_WEIGHTS = 8
# A slower cell gains nothing from a shared child, and would hang twice.
_SHARED_SECONDS = 10


def limits_of(case: Case, settings: Settings) -> Limits:
    memory_bytes = settings.memory_mib << 20
    if case.program.stored_weights and settings.memory_mib == DEFAULT_MEMORY_MIB:
        memory_bytes += _COPIES_OF_WEIGHTS * case.program.stored_weights.size
    return Limits(seconds=settings.timeout or case.timeout or DEFAULT_SECONDS, memory_bytes=memory_bytes)


def in_shared_child(limits: Limits) -> Limits:
    return limits.model_copy(update={"seconds": min(limits.seconds / 2, _SHARED_SECONDS)})


def for_timed_round(limits: Limits) -> Limits:
    """A round of `--time` runs the program at least twice."""
    return limits.model_copy(update={"seconds": limits.seconds * 3})
