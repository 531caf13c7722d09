"""Measures and ends the processes of a cell, through /proc."""

from __future__ import annotations

import contextlib
import os
import signal

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


def descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = _read(f"/proc/{name}/stat").rpartition(")")[2].split()
        if fields:
            children.setdefault(int(fields[1]), []).append(int(name))
    found = children.get(os.getpid(), [])
    for pid in found:
        found.extend(children.get(pid, []))
    return found


def private_bytes(pids: list[int]) -> int:
    """Resident memory that is not backed by files."""
    counts = (_read(f"/proc/{pid}/statm").split() for pid in pids)
    return _PAGE_BYTES * sum(int(pages[1]) - int(pages[2]) for pages in counts if pages)


def seconds_starved(pid: int) -> float:
    """How long the process was ready to run, and waited for a core."""
    fields = _read(f"/proc/{pid}/schedstat").split()
    return int(fields[1]) / 1e9 if fields else 0.0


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


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
