"""These clocks and this memory gauge need only the standard library, so they can time onnxruntime too."""

from __future__ import annotations

import contextlib
import ctypes
import re
import resource
import statistics
import time
from typing import Callable

# A quick program is repeated for this long, in batches that are each far longer than a tick of the clock.
_ROUND_SECONDS, _BATCH_SECONDS = 0.06, 0.004
# Options of glibc. It raises the two thresholds as large blocks are freed, unless they are set.
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def cpu_seconds() -> float:
    """Returns the CPU time of all threads, and of the children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds_of(work: Callable[[], object], clock: str, times: int = 1) -> float:
    """The clock `cpu` leaves out the wait for a core, which is the machine's load, and no other wait."""
    waits, starved = _waits()
    cpu, wall = cpu_seconds(), time.perf_counter()
    for _ in range(times):
        work()
    wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
    if clock == "wall":
        return wall / times
    waits_now, starved_now = _waits()
    return (max(cpu, wall - (starved_now - starved)) if waits_now > waits else cpu) / times


def latency_ms(work: Callable[[], object], clock: str) -> float:
    """Returns the median time of some runs. The caller has done the warm-up."""
    keep_freed_memory()
    samples, times, spent = [], 1, 0.0
    while spent < _ROUND_SECONDS:
        samples.append(seconds_of(work, clock, times))
        spent += max(samples[-1] * times, _BATCH_SECONDS / 4)
        times = max(1, int(_BATCH_SECONDS / max(samples[-1], 1e-6)))
    return statistics.median(samples) * 1000


class MemoryGauge:
    """Measures the most that this process has allocated since the gauge was made."""

    def __init__(self) -> None:
        # Otherwise a process that once held a large case would keep more of what this one frees.
        for option in (_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD):
            set_allocator(option, 2**17)
        # Memory that was freed earlier would be used again unseen.
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
        with contextlib.suppress(OSError), open("/proc/self/clear_refs", "w") as file:
            file.write("5")  # starts the peak again from here
        self._idle = _status_mib("VmRSS") - _status_mib("RssFile")

    def peak_mib(self) -> float:
        # Pages of libraries become resident as their code first runs, and belong to no program.
        return max(_status_mib("VmHWM") - _status_mib("RssFile") - self._idle, 0.0)


def keep_freed_memory() -> None:
    """Memory that went back to the system would cost its page faults again."""
    for option, value in ((_M_TRIM_THRESHOLD, 2**26), (_M_TOP_PAD, 2**22), (_M_MMAP_THRESHOLD, 2**25)):
        set_allocator(option, value)


def set_allocator(option: int, value: int) -> bool:
    """Returns False where the C library has no such option."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    return bool(mallopt and mallopt(option, value))


def cpu_info(field: str) -> str:
    found = re.search(rf"^{field}\s*: *(.*)", read_proc("/proc/cpuinfo"), re.MULTILINE)
    return found.group(1) if found else ""


def seconds_starved(process: int | str) -> float:
    """Returns how long a process or thread, as /proc names it, was ready to run and waited for a core."""
    fields = read_proc(f"/proc/{process}/schedstat").split()
    return int(fields[1]) / 1e9 if fields else 0.0


def _waits() -> tuple[int, float]:
    """Returns how often this thread has chosen to wait, and for how long it has waited for a core."""
    return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw, seconds_starved("thread-self")


def _status_mib(field: str) -> float:
    found = re.search(rf"^{field}:\s*(\d+)", read_proc("/proc/self/status"), re.MULTILINE)
    return int(found.group(1)) / 1024 if found else 0.0


def read_proc(path: str) -> str:
    """Returns no text for a file that is missing, as those of a process that has ended are."""
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
