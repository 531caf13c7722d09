"""This module recognises CUDA's errors that speak of the card, its driver or the machine.

The names and numbers are those of CUDA 13.0's headers, and the texts are `cudaGetErrorString`'s. An error
that a bad kernel or a bad call causes, such as an illegal address or a failed launch, has no row.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class CudaError(NamedTuple):
    number: int
    # The driver's name after CUDA_ERROR_, if the driver has this error, and the runtime's after cudaError.
    driver: str | None
    runtime: str
    # The start of its text.
    text: str
    # Other programs use the same words, so they count only where CUDA is named before them.
    common_words: bool = False


CARD_ERRORS = (
    CudaError(2, "OUT_OF_MEMORY", "MemoryAllocation", "out of memory", common_words=True),
    CudaError(3, "NOT_INITIALIZED", "InitializationError", "initialization error", common_words=True),
    CudaError(34, "STUB_LIBRARY", "StubLibrary", "CUDA driver is a stub library"),
    CudaError(35, None, "InsufficientDriver", "CUDA driver version is insufficient"),
    CudaError(
        36,
        "CALL_REQUIRES_NEWER_DRIVER",
        "CallRequiresNewerDriver",
        "API call is not supported in the installed CUDA driver",
    ),
    CudaError(
        46, "DEVICE_UNAVAILABLE", "DevicesUnavailable", "CUDA-capable device(s) is/are busy or unavailable"
    ),
    CudaError(100, "NO_DEVICE", "NoDevice", "no CUDA-capable device is detected"),
    CudaError(102, "DEVICE_NOT_LICENSED", "DeviceNotLicensed", "device doesn't have valid Grid license"),
    CudaError(103, None, "SoftwareValidityNotEstablished", "integrity checks failed", common_words=True),
    CudaError(127, None, "StartupFailure", "startup failure in cuda runtime"),
    CudaError(214, "ECC_UNCORRECTABLE", "ECCUncorrectable", "uncorrectable ECC error encountered"),
    CudaError(216, "CONTEXT_ALREADY_IN_USE", "DeviceAlreadyInUse", "exclusive-thread device already in use"),
    CudaError(220, "NVLINK_UNCORRECTABLE", "NvlinkUncorrectable", "uncorrectable NVLink error detected"),
    CudaError(221, "JIT_COMPILER_NOT_FOUND", "JitCompilerNotFound", "PTX JIT compiler library not found"),
    CudaError(
        222,
        "UNSUPPORTED_PTX_VERSION",
        "UnsupportedPtxVersion",
        "the provided PTX was compiled with an unsupported toolchain",
    ),
    CudaError(223, "JIT_COMPILATION_DISABLED", "JitCompilationDisabled", "PTX JIT compilation was disabled"),
    CudaError(
        226, "CONTAINED", "Contained", "Invalid access of peer GPU memory over nvlink or a hardware error"
    ),
    CudaError(
        304, "OPERATING_SYSTEM", "OperatingSystem", "OS call failed or operation not supported on this OS"
    ),
    CudaError(802, "SYSTEM_NOT_READY", "SystemNotReady", "system not yet initialized", common_words=True),
    CudaError(803, "SYSTEM_DRIVER_MISMATCH", "SystemDriverMismatch", "system has unsupported display driver"),
    CudaError(
        804,
        "COMPAT_NOT_SUPPORTED_ON_DEVICE",
        "CompatNotSupportedOnDevice",
        "forward compatibility was attempted on non supported HW",
    ),
    CudaError(805, "MPS_CONNECTION_FAILED", "MpsConnectionFailed", "MPS client failed to connect"),
    CudaError(806, "MPS_RPC_FAILURE", "MpsRpcFailure", "the remote procedural call between the MPS server"),
    CudaError(807, "MPS_SERVER_NOT_READY", "MpsServerNotReady", "MPS server is not ready"),
    CudaError(
        808,
        "MPS_MAX_CLIENTS_REACHED",
        "MpsMaxClientsReached",
        "the hardware resources required to create MPS client",
    ),
    CudaError(
        809,
        "MPS_MAX_CONNECTIONS_REACHED",
        "MpsMaxConnectionsReached",
        "the hardware resources required to support device connections",
    ),
    CudaError(810, "MPS_CLIENT_TERMINATED", "MpsClientTerminated", "the MPS client has been terminated"),
    CudaError(911, "EXTERNAL_DEVICE", "ExternalDevice", "an async error has occured in external entity"),
    CudaError(999, "UNKNOWN", "Unknown", "unknown error", common_words=True),
)
# CUDA 10's text for error 46, and what NVIDIA's tools and kernel module say of a lost card.
_OTHER_TEXTS = ("all CUDA-capable devices are busy", "GPU is lost", "GPU has fallen off the bus")

# As in "CUDA Runtime Error: ", "CUDA failure " and "cuInit(0) failed with error code ".
_REPORT_OF_ERROR = (
    r"(?:(?i:\bCUDA(?:Launch| runtime| driver)?(?: API)?[ _]?(?:error|failure))"
    r"|\bcu(?:da)?[A-Z]\w+(?:\([^\n]{0,200}?\))? (?:failed|returned)(?: with)?(?: error)?)"
    r"(?: code)?[ :=(]+"
)


def _spellings(error: CudaError) -> Iterator[str]:
    """Yields patterns for the error's names, and for its text if that counts only after a word of CUDA."""
    yield rf"cudaError{error.runtime}\b"
    if error.driver:
        yield rf"CUDA_ERROR_{error.driver}\b"
    if error.common_words:
        yield rf"(?:CUDA:? |{_REPORT_OF_ERROR}){re.escape(error.text)}"


_NUMBERS = "|".join(str(error.number) for error in CARD_ERRORS)
_SPELLINGS = [
    *(one for error in CARD_ERRORS for one in _spellings(error)),
    rf"{_REPORT_OF_ERROR}(?:{_NUMBERS})\b",
]
# Every spelling begins with these two letters. Looking for them first is many times quicker on a long log.
_NAMED = re.compile(rf"(?=[cC][uU])(?:{'|'.join(_SPELLINGS)})")
_TEXTS = (*(error.text for error in CARD_ERRORS if not error.common_words), *_OTHER_TEXTS)


def card_fault_in(text: str) -> str | None:
    """Returns the words in which the text reports a lost or faulty card."""
    named = _NAMED.search(text)
    return named[0] if named else next((words for words in _TEXTS if words in text), None)
