"""Asks the driver for its first card."""

from __future__ import annotations

import contextlib
import ctypes
from typing import NamedTuple

from ..processes import answer_of_fork

_COMPUTE_CAPABILITY_ATTRIBUTES = (75, 76)
# The simulator is no card, however it came to be loaded.
_SIMULATOR = "tvm-matrix simulator"


class Card(NamedTuple):
    name: str
    architecture: str
    driver: str
    # The major version of the newest CUDA that the driver runs.
    cuda_major: int


def first_card() -> Card | None:
    """A child asks the driver, because a process that has touched CUDA cannot fork cells."""
    fields = answer_of_fork(_query_driver)
    return Card(*fields) if fields else None


def _query_driver() -> Card | None:
    driver = ctypes.CDLL("libcuda.so.1")
    name, number = ctypes.create_string_buffer(256), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0) or name.value.decode() == _SIMULATOR:
        return None
    architecture = "sm_"
    for attribute in _COMPUTE_CAPABILITY_ATTRIBUTES:
        driver.cuDeviceGetAttribute(ctypes.byref(number), attribute, 0)
        architecture += str(number.value)
    driver.cuDriverGetVersion(ctypes.byref(number))
    major, minor = number.value // 1000, number.value % 1000 // 10
    version = f"CUDA {major}.{minor}"
    with contextlib.suppress(OSError):
        management, release = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.create_string_buffer(96)
        if not management.nvmlInit_v2() and not management.nvmlSystemGetDriverVersion(release, len(release)):
            version = f"{release.value.decode()} ({version})"
    return Card(name.value.decode(), architecture, version, major)
