"""This module calls functions in a helper process, so that the host survives an oracle's crash or hang."""

import contextlib
import importlib
import os
import signal
import subprocess
import sys
import threading
import traceback
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self

from tvm_matrix.errors import BadInput, Broken, MatrixError
from tvm_matrix.files import PACKAGE

TIME_LIMIT = 600


class OracleDied(BadInput):
    """The helper crashed or hung on this input."""


class OracleExhausted(OracleDied):
    """The helper ran out of time or memory, which says nothing of the input."""


class Isolated:
    """Functions are named as "module:function", so that the host need not import onnx for them."""

    def __init__(self, quiet: bool = False) -> None:
        """A `quiet` helper's last words are dropped, for a caller that expects crashes and counts them."""
        self._quiet = quiet
        self._helper: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load_meanwhile(self, module: str) -> None:
        """Starts the helper now, so that it imports this while the caller does other work."""
        self._helper = self._helper or _start(self._quiet, module)

    def call(self, function: str, *args: Any, timeout: float = TIME_LIMIT) -> Any:
        process, connection = self._helper = self._helper or _start(self._quiet)
        try:
            connection.send((function, args))
            if not connection.poll(timeout):
                self.close()
                raise OracleExhausted(f"the oracle gave no answer in {timeout:g} s")
            result = connection.recv()
        except (EOFError, OSError):
            status = process.wait()
            self.close()
            cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
            died = OracleExhausted if status == -signal.SIGKILL else OracleDied
            raise died(f"the oracle crashed with {cause}") from None
        if isinstance(result, MatrixError):
            raise result
        return result

    def attempt(self, function: str, *args: Any) -> Any:
        """Calls a function whose result the caller can do without. Returns None if the helper dies of it."""
        with contextlib.suppress(OracleDied):
            return self.call(function, *args)
        return None

    def close(self) -> None:
        if self._helper:
            process, connection = self._helper
            self._helper = None
            process.kill()
            process.wait()
            connection.close()


def _start(quiet: bool, module: str = __name__) -> tuple[subprocess.Popen[bytes], Connection]:
    ours, theirs = Pipe()
    start = f"import sys; sys.path.append({str(PACKAGE.parent)!r}); import {module}, {__name__} as helper"
    start += f"; helper._serve({theirs.fileno()})"
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if quiet else None,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    return process, ours


def _serve(descriptor: int) -> None:
    threading.Thread(target=_leave_with_the_host, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    connection = Connection(descriptor)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            function, args = connection.recv()
            module, _, name = function.partition(":")
            try:
                result = getattr(importlib.import_module(module), name)(*args)
            except MatrixError as error:
                result = error
            except PermissionError as error:
                result = BadInput(f"{error.filename}: {error.strerror}")
            except Exception:
                result = Broken(traceback.format_exc())
            connection.send(result)


def _leave_with_the_host(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)
