"""Removes the containers of a host that was killed.

A probe ends at the end of its input, and the engine then removes its container. That leaves two gaps:
a container that was made but not yet started, and a probe that hangs while it imports TVM. So the
host tells this program each container's name, and it acts when the host's end of the pipe closes.
"""

import contextlib
import os
import subprocess
import sys
import threading
import time
from typing import Literal

# The engine may still be making a container that the host asked for just before it died.
_WAIT_SECONDS = 20

_starting = threading.Lock()
_pipe: int | None = None


def report(container: str, state: Literal["asked", "made", "gone"]) -> None:
    global _pipe
    with _starting, contextlib.suppress(OSError):
        if _pipe is None:
            reading, _pipe = os.pipe()
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-P", __file__]
            subprocess.run(command, stdin=reading, stdout=quiet, stderr=quiet, start_new_session=True)
            os.close(reading)
        os.write(_pipe, f"{container} {state}\n".encode())


def main() -> None:
    # No longer the host's child, so that it outlives whatever ends the host's whole family.
    if os.fork():
        os._exit(0)
    states = dict(line.split() for line in sys.stdin)
    if left := {name: state for name, state in states.items() if state != "gone"}:
        _remove(left)


def _remove(left: dict[str, str]) -> None:
    import docker
    from docker.errors import APIError

    api = docker.from_env().api
    deadline = time.monotonic() + _WAIT_SECONDS
    while left and time.monotonic() < deadline:
        for name, state in list(left.items()):
            try:
                api.remove_container(name, force=True, v=True)
            except APIError:
                if state == "asked":
                    time.sleep(0.3)
                    continue
            del left[name]


if __name__ == "__main__":
    main()
