"""The host talks to a probe through this client, which trusts nothing that comes back."""

import base64
import itertools
import json
import threading
import time
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Literal

from pydantic import ValidationError

from tvm_matrix.environments.backend import Channel
from tvm_matrix.errors import Broken
from tvm_matrix.files import PACKAGE, digest
from tvm_matrix.model import STAGES, Frontend, Frozen, Observation, Pipeline, Program, Target, Weights
from tvm_matrix.names.inventory import Kind, Registry
from tvm_matrix.runner.progress import reached
from tvm_matrix.store import weights

MARK = b"tvm-matrix-probe "
_STAGE_NOTICES = {f"tvm-matrix-stage {stage}".encode(): stage for stage in STAGES}
MAX_REPLY_BYTES = 2**30
START_SECONDS = 300
# The probe stretches a limit up to ten times on a busy machine, and may warm up first.
_STRETCH, _GRACE_SECONDS = 10, 300


class Installation(Frozen):
    version: str
    commit: str | None
    llvm: str | None
    python: str
    numpy: str
    onnx: str
    libc: str | None
    packages: dict[str, str]
    frontends: tuple[Frontend, ...]
    pipeline: dict[Frontend, str]
    cuda_missing: str | None
    gpu: str | None
    gpu_arch: str | None
    driver: str | None
    network: str
    fingerprint: str
    # Why `gpu` is None although there is a card.
    gpu_unusable: str | None = None
    cuda_compiler: str | None = None
    # The simulator's libraries are loaded in place of NVIDIA's.
    simulator_loaded: bool = False
    # Cells that are not-run for want of a C++ compiler must not be reused once there is one.
    has_compiler: bool = True


class Limits(Frozen):
    seconds: float
    memory_bytes: int


class Timed(Frozen):
    cpu: str
    threads: int
    pipeline: Pipeline


class Request(Frozen):
    program: Program
    frontend: Frontend
    target: Target
    limits: Limits
    cuda_arch: str
    warm: bool
    shared: bool = False
    timed: Timed | None = None


class Listing(Frozen):
    sources: str
    entries: dict[str, tuple[Kind, dict[str, str], list[str], list[str] | None, bool]]
    registered: dict[Registry, list[str]]


class _Reply(Frozen):
    protocol: Literal[1]
    failure: str | None = None
    lacks_driver: bool = False
    installation: Installation | None = None
    observation: Observation | None = None
    listing: Listing | None = None
    has_weights: bool = False


@cache
def probe_files() -> dict[str, str]:
    """Returns the probe's source, by each file's path within it."""
    folder = PACKAGE / "probe"
    paths = sorted(folder.rglob("*.py"))
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


@cache
def probe_digest() -> str:
    return digest(probe_files())


class LacksDriver(Broken):
    """TVM links a CUDA library that the machine does not have."""


class Probe:
    """Every method raises Broken if the probe has died or talks nonsense."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._unread = bytearray()

    def greet(self, simulator: Mapping[str, bytes]) -> Installation:
        """`simulator` holds the libraries, if any, that the probe is to load in place of NVIDIA's."""
        encoded = {name: base64.b64encode(content).decode() for name, content in simulator.items()}
        reply = self._exchange(json.dumps({"files": probe_files(), "simulator": encoded}), START_SECONDS)
        if reply.installation is None:
            failure = LacksDriver if reply.lacks_driver else Broken
            raise failure(f"TVM did not start:\n{(reply.failure or '')[-2000:].strip()}")
        return reply.installation

    def observe(self, request: Request) -> Observation:
        if request.program.stored_weights:
            self._provide(request.program.stored_weights)
        reply = self._exchange(request.model_dump_json(), request.limits.seconds * _STRETCH + _GRACE_SECONDS)
        if reply.observation is None:
            raise Broken(f"The probe's answer holds no observation. {reply.failure or ''}".strip())
        return reply.observation

    def list_names(self, with_entries: bool) -> Listing:
        reply = self._exchange(json.dumps({"list_names": with_entries}), START_SECONDS * _STRETCH)
        if reply.listing is None:
            raise Broken(reply.failure or "The probe's answer holds no names.")
        return reply.listing

    def close(self) -> None:
        self._channel.close()

    def _provide(self, file: Weights) -> None:
        """A probe that shares our disk reads the file where it lies. Another is sent it once."""
        offer = {"weights": file.name, "size": file.size, "folder": str(weights.folder())}
        if not self._exchange(json.dumps(offer | {"follows": False}), START_SECONDS).has_weights:
            with (weights.folder() / file.name).open("rb") as stream:
                chunks = iter(lambda: stream.read(2**24), b"")
                self._exchange(json.dumps(offer | {"follows": True}), START_SECONDS * _STRETCH, chunks)

    def _exchange(self, message: str, seconds: float, more: Iterable[bytes] = ()) -> _Reply:
        deadline = time.monotonic() + seconds
        try:
            for data in itertools.chain([message.encode() + b"\n"], more):
                self._send(data, deadline)
            while not (line := self._read_line(deadline)).startswith(MARK):
                if stage := _STAGE_NOTICES.get(line):
                    reached(f"at {stage}")
            return _Reply.model_validate_json(line[len(MARK) :], extra="forbid")
        except TimeoutError:
            raise Broken(f"The probe gave no answer in {seconds:.0f} s.") from None
        except (OSError, EOFError):
            raise Broken(f"The probe ended unexpectedly.\n{self._channel.log()}".strip()) from None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise Broken(f"The probe's answer is malformed: {place}: {first['msg']}") from None

    def _send(self, data: bytes, deadline: float) -> None:
        # A process that reads nothing lets its pipe fill up. Only its end frees the writer.
        watchdog = threading.Timer(min(deadline - time.monotonic(), threading.TIMEOUT_MAX), self.close)
        watchdog.daemon = True
        watchdog.start()
        try:
            self._channel.send(data)
        except OSError:
            if time.monotonic() >= deadline:
                raise TimeoutError from None
            raise
        finally:
            watchdog.cancel()

    def _read_line(self, deadline: float) -> bytes:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if searched > MAX_REPLY_BYTES:
                raise Broken("The probe's answer is too long.")
            if time.monotonic() > deadline:
                raise TimeoutError
            data = self._channel.receive(deadline - time.monotonic())
            if not data:
                raise EOFError
            self._unread += data
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line
