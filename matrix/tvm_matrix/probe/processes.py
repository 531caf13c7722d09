"""Measures and ends the processes of a cell through /proc, and asks questions in a fork."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import time
from typing import Any, Callable

from .stopwatch import read_proc

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


def descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = read_proc(f"/proc/{name}/stat").rpartition(")")[2].split()
        if fields:
            children.setdefault(int(fields[1]), []).append(int(name))
    found = children.get(os.getpid(), [])
    for pid in found:
        found.extend(children.get(pid, []))
    return found


def private_bytes(pids: list[int]) -> int:
    """Returns the resident memory that is not backed by files."""
    counts = (read_proc(f"/proc/{pid}/statm").split() for pid in pids)
    return _PAGE_BYTES * sum(int(pages[1]) - int(pages[2]) for pages in counts if pages)


class MemoryLimit:
    """Tells whether a family of processes uses too much, with a page that they share counted once."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._counted_again = 0
        self._valid_until = 0.0

    def is_passed(self, pids: list[int]) -> bool:
        total, started = private_bytes(pids), time.monotonic()
        if total <= self._limit or len(pids) < 2:
            return total > self._limit
        if started < self._valid_until and total - self._counted_again <= self._limit:
            return False
        # The exact count is slow, so it is made only near the limit, in a tenth of the time at most.
        spent = time.process_time()
        exact = sum(_share_bytes(pid) for pid in pids)
        self._counted_again = total - exact
        self._valid_until = time.monotonic() + 10 * (time.process_time() - spent)
        return exact > self._limit


def _share_bytes(pid: int) -> int:
    """Returns a process's private memory, with each page divided among the processes that have it."""
    text = read_proc(f"/proc/{pid}/smaps_rollup")
    found = re.search(r"^Pss_Anon: +(\d+)", text, re.M) or re.search(r"^Pss: +(\d+)", text, re.M)
    return int(found.group(1)) * 1024 if found else private_bytes([pid])


def end_descendants() -> None:
    """Kill and reap all that is below us. As a subreaper we inherit each generation in turn."""
    with contextlib.suppress(ChildProcessError):  # raised once we have no child left
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for pid in descendants():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            os.waitpid(-1, 0)


def answer_of_fork(ask: Callable[[], object]) -> Any:
    """Returns what `ask` gives in a fork, as JSON carries it, or None if it fails. We stay unchanged."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.write(writing, json.dumps(ask()).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as stream:
        answer = json.loads(stream.read() or "null")
    os.waitpid(child, 0)
    return answer
