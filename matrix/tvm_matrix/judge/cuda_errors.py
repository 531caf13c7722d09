"""This module reads CUDA's errors. TVM prints the driver's names, the runtime's, or their texts."""

import re

from tvm_matrix.judge.card_faults import card_fault_in

# These two patterns say that the machine has no CUDA, which is no fault of TVM.
NO_DEVICE = re.compile(
    r"CUDA_ERROR_NO_DEVICE|cudaErrorNoDevice|no CUDA-capable device"
    r"|cudaErrorInsufficientDriver|driver version is insufficient"
    # TVM's own words, for a runtime that it could not load and for a card that it could not ask.
    r"|Device API (cuda|gpu) is not enabled|CUDA runtime is not linked into this build"
    r"|No CUDA architecture was specified|cannot detect it from env"
)
_NO_CUDA = re.compile(f"{NO_DEVICE.pattern}|No such file or directory: 'nvcc'")
# NVIDIA's closed libraries need private calls of the driver, and a build may import calls that we never met.
BEYOND_SIMULATOR = re.compile(
    r"\bCU(?:BLAS|DNN|RAND|SPARSE|SOLVER)_STATUS_[A-Z_]+|\b(?:cuDNN|CUBLAS|cuRAND): [^\n]{1,80}"
    r"|undefined symbol: _*cu(?:da)?[A-Z]\w+"
)

_COMPILER_FAILED = re.compile(r"NVRTC compilation failed|\nCompilation error:\n")
_COMPILER_ERROR = re.compile(r"\b(?:error|fatal)(?: #[\w-]+)? *: *(.+)")
_LAUNCH_FAILED = re.compile(r"(CUDALaunch .{1,300}?)\s*// CUDA Source", re.DOTALL)
_SCHEDULE_FAILED = re.compile(r"error occurred in the schedule primitive ('\w+')")
_SCHEDULE_ERROR = re.compile(r"\nError message: (.+)")
_MAX_ESSENCE = 300


def essence(text: str) -> str | None:
    """Finds the cause where TVM buries it in the kernels' source or IR, or in the compiler's warnings."""
    if (failed := _SCHEDULE_FAILED.search(text)) and (why := _SCHEDULE_ERROR.search(text, failed.end())):
        return f"The schedule primitive {failed[1]} failed: {why[1].strip()}"[:_MAX_ESSENCE]
    if failed := _COMPILER_FAILED.search(text):
        first = _COMPILER_ERROR.search(text, failed.end())
        return f"The CUDA compiler failed: {first[1].strip()}"[:_MAX_ESSENCE] if first else None
    launch = _LAUNCH_FAILED.search(text)
    return " ".join(launch[1].split()) if launch else None


def machine_fault_in(text: str) -> str | None:
    """Returns the words in which the text reports that the machine has no CUDA, or a faulty card."""
    found = _NO_CUDA.search(text)
    return found[0] if found else card_fault_in(text)
