"""Talks to a process in a sealed container, over its standard input and output."""

import contextlib
import socket
import struct
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from docker.types import DeviceRequest, HostConfig, LogConfig

from tvm_matrix.environments.containers.container import Container
from tvm_matrix.environments.containers.engine import Engine, failing_as

NOBODY = "65534:65534"
_TMP_BYTES = 4 * 2**30
# The probe must outlive a cell that it stops at the limit, and files in /tmp count as memory.
_HEADROOM_BYTES = 2 * 2**30
_OPEN_TO_ALL = 0o006
_MAX_PROCESSES = 1024
_LOG_BYTES = 4000
_SEND_SECONDS = 600
# Without a terminal, the engine sends both streams in frames: which stream, padding, and the length.
_FRAME, _STDOUT = struct.Struct(">BxxxI"), 1


def device_groups(folder: Path = Path("/dev")) -> list[str]:
    """Returns the groups, by number, that one must be in to open this machine's NVIDIA devices."""
    nodes = [path.stat() for path in folder.glob("nvidia*") if path.exists() and not path.is_dir()]
    return sorted({str(node.st_gid) for node in nodes if node.st_mode & _OPEN_TO_ALL != _OPEN_TO_ALL})


def _sealed(engine: Engine, memory_bytes: int, gpu: bool) -> HostConfig:
    # A model's weights lie in /tmp, and its limit of memory is several times their size.
    tmp_bytes = max(_TMP_BYTES, memory_bytes // 4)
    return engine.api.create_host_config(
        auto_remove=True,
        network_mode="none",
        read_only=True,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        mem_limit=memory_bytes + tmp_bytes + _HEADROOM_BYTES,
        memswap_limit=memory_bytes + tmp_bytes + _HEADROOM_BYTES,
        pids_limit=_MAX_PROCESSES,
        tmpfs={"/tmp": f"rw,exec,nosuid,nodev,mode=1777,size={tmp_bytes}"},
        log_config=LogConfig(type="none"),
        device_requests=[DeviceRequest(count=-1, capabilities=[["gpu"]])] if gpu else None,
        # The device nodes keep their group, and some systems let only that group open them.
        group_add=device_groups() if gpu else None,
    )


class ContainerChannel:
    def __init__(
        self,
        engine: Engine,
        image: str,
        command: Sequence[str],
        env: Mapping[str, str],
        memory_bytes: int,
        gpu: bool = False,
    ) -> None:
        self._container = Container(engine)
        self._closing = threading.Lock()
        self._closed = False
        self._socket: Any = None
        self._unread, self._log = bytearray(), b""
        env, sealed = {**env, "TMPDIR": "/tmp"}, _sealed(engine, memory_bytes, gpu)
        try:
            with failing_as("Could not start a container"):
                # Not detached, so that the process's input ends when our connection does.
                self._container.create(image, command, env, sealed, user=NOBODY, stdin_open=True)
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                self._attachment = engine.api.attach_socket(self._container.name, streams)
                self._socket = getattr(self._attachment, "_sock", self._attachment)
                engine.api.start(self._container.name)
        except BaseException:
            self.close()
            raise

    def send(self, data: bytes) -> None:
        self._socket.settimeout(_SEND_SECONDS)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        deadline = time.monotonic() + min(timeout, 10**6)
        while not (output := self._take_frames()):
            self._socket.settimeout(max(deadline - time.monotonic(), 0.001))
            data = self._socket.recv(2**20)
            if not data:
                break
            self._unread += data
        return output

    def _take_frames(self) -> bytes:
        output = bytearray()
        while len(self._unread) >= _FRAME.size:
            stream, size = _FRAME.unpack_from(self._unread)
            end = _FRAME.size + size
            if len(self._unread) < end:
                break
            if stream == _STDOUT:
                output += self._unread[_FRAME.size : end]
            else:
                self._log = (self._log + self._unread[_FRAME.size : end])[-_LOG_BYTES:]
            del self._unread[:end]
        return bytes(output)

    def log(self) -> str:
        # After a failed send, the process's last words are still in the stream.
        with contextlib.suppress(OSError):
            self.receive(0.2)
        return self._log.decode(errors="replace")

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            self._closed = True
            self._container.close()
            if self._socket:
                with contextlib.suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
                self._attachment.close()
                self._socket.close()


def output_of(engine: Engine, image: str, command: Sequence[str], gpu: bool = False) -> tuple[str, str]:
    """Runs a short command in a sealed container. Returns its output, and the end of its errors."""
    with contextlib.closing(ContainerChannel(engine, image, command, {}, 0, gpu)) as channel:
        with failing_as(f"A container of {image} did not answer"):
            output = b"".join(iter(lambda: channel.receive(300), b""))
        return output.decode(errors="replace"), channel.log()
