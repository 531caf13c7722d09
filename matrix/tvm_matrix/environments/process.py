"""Talks to a process on this machine, over its standard input and output."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from tvm_matrix.errors import Broken
from tvm_matrix.temporary import removed_if_stopped

_LOG_BYTES = 4000


class ProcessChannel:
    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self._closing = threading.Lock()
        self._closed = False
        try:
            # The log has no name, so that nothing is left if the host is killed.
            self._log = tempfile.TemporaryFile()  # noqa: SIM115
            self._scratch = Path(tempfile.gettempdir(), f"tvm-matrix-{os.urandom(6).hex()}")
            self._until_closed = contextlib.ExitStack()
            self._until_closed.enter_context(removed_if_stopped(self._scratch))
            self._process = subprocess.Popen(
                command,
                env={**env, "TVM_MATRIX_SCRATCH": str(self._scratch)},
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise Broken(f"Could not start {command[0]}: {error.strerror}") from error
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._input.fileno(), rest) :]

    def receive(self, timeout: float) -> bytes:
        waiting = select.poll()
        waiting.register(self._output)
        if not waiting.poll(min(max(timeout, 0), 10**6) * 1000):
            raise TimeoutError
        return os.read(self._output.fileno(), 2**20)

    def log(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), _LOG_BYTES, max(0, size - _LOG_BYTES)).decode(errors="replace")

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            self._closed = True
            # The probe is stopped first, so that it keeps the orphans that it adopted while we list them.
            with contextlib.suppress(psutil.Error):
                os.kill(self._process.pid, signal.SIGSTOP)
                for process in psutil.Process(self._process.pid).children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        process.kill()
            # A probe that was killed has lost its children, but they are still in its session.
            for pid in psutil.pids():
                with contextlib.suppress(OSError):
                    if os.getsid(pid) == self._process.pid:
                        os.kill(pid, signal.SIGKILL)
            self._process.wait()
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._until_closed.close()
