"""Asks the driver for its first card."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
from typing import NamedTuple

from ..protocol import Card

_COMPUTE_CAPABILITY_ATTRIBUTES = (75, 76)
# The simulator is no card, however it came to be loaded.
_SIMULATOR = "tvm-matrix simulator"
NO_CARD: Card = {"gpu": None, "gpu_arch": None, "driver": None}


class Found(NamedTuple):
    name: str
    architecture: str
    driver: str
    # The major version of the newest CUDA that the driver runs.
    cuda_major: int

    def as_card(self) -> Card:
        return {"gpu": self.name, "gpu_arch": self.architecture, "driver": self.driver}


def first_card() -> Found | None:
    """A child asks the driver, because a process that has touched CUDA cannot fork cells."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.write(writing, json.dumps(_query_driver()).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as answer:
        fields = json.loads(answer.read() or "null")
    os.waitpid(child, 0)
    return Found(*fields) if fields else None


def _query_driver() -> Found | None:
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
    return Found(name.value.decode(), architecture, version, major)
