"""The probes of one build: starts them, lends them out, replaces those that fail, and ends them."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future

from tvm_matrix import simulator
from tvm_matrix.environments.backend import Environment
from tvm_matrix.errors import Broken, Unavailable
from tvm_matrix.model import Observation
from tvm_matrix.runner.probe_client import Installation, LacksDriver, Listing, Probe, Request, probe_files
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB, Settings
from tvm_matrix.runner.threads import in_thread

# After this many probes in a row have failed, the rest of the build's cells are broken without a try.
_MAX_FAILURES = 6


class ProbePool:
    def __init__(self, settings: Settings, gpu: bool, stand_in: bool = False) -> None:
        """With `stand_in`, the probes load the simulator in place of NVIDIA's libraries."""
        self.environment: Environment | None = None
        # What every probe must report. If it is not set, the first decides.
        self.installation: Installation | None = None
        self.closed = False
        self._settings, self._gpu, self._stand_in = settings, gpu, stand_in
        self._lock = threading.Lock()
        self._idle: list[Probe] = []
        self._spares: list[Future[tuple[Probe, Installation]]] = []
        self._running: set[Probe] = set()
        self._failures = 0

    @property
    def has_idle(self) -> bool:
        return bool(self._idle or self._spares)

    def examine(self, spares: int) -> Installation:
        """Start a probe and ask what it finds. The spares start meanwhile."""
        self._spares += [in_thread(self._start) for _ in range(spares)]
        probe, found = self._start()
        self._idle.append(probe)
        return found

    def attempt(self, request: Request) -> Observation:
        if self._failures >= _MAX_FAILURES:
            return Observation(ending="harness", detail="The build's probe keeps failing.")
        with self._lock:
            probe = self._idle.pop() if self._idle else None
        try:
            probe = probe or self._another()
            observation = probe.observe(request)
        except Unavailable as error:
            return Observation(ending="unavailable", detail=str(error))
        except Broken as error:
            self._failures += 1
            if probe:
                self._discard(probe)
            return Observation(ending="harness", detail=str(error))
        self._failures = 0
        if self._settings.fresh:
            self._discard(probe)
        else:
            self._idle.append(probe)
        return observation

    def list_names(self, with_entries: bool) -> Listing:
        """Raises Broken."""
        with self._lock:
            probe = self._idle.pop() if self._idle else None
        probe = probe or self._another()
        try:
            listing = probe.list_names(with_entries)
        except Broken:
            self._discard(probe)
            raise
        self._idle.append(probe)
        return listing

    def release_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
            spares, self._spares = self._spares, []
        for probe in idle:
            self._discard(probe)
        for spare in spares:
            spare.add_done_callback(self._discard_spare)

    def close(self) -> None:
        with self._lock:
            self.closed = True
            running = list(self._running)
        for probe in running:
            self._discard(probe)

    def _another(self) -> Probe:
        assert self.environment
        with self._lock:
            spare = self._spares.pop() if self._spares else None
        probe, found = spare.result() if spare else self._start()
        self.installation = self.installation or found
        ignored = {"fingerprint"} if self.environment.key else set()
        if found.model_dump(exclude=ignored) != self.installation.model_dump(exclude=ignored):
            self._discard(probe)
            raise Broken(
                "The install or the machine changed since it was examined. Run again with --no-cache."
            )
        return probe

    def _start(self) -> tuple[Probe, Installation]:
        if not self._stand_in:
            try:
                return self._start_with({})
            except LacksDriver:
                # Such a build cannot even be imported without one, whatever the target.
                self._stand_in = True
        try:
            return self._start_with(simulator.libraries().files)
        except simulator.Unavailable as error:
            raise Unavailable(f"It needs the CUDA simulator. {error}") from None

    def _start_with(self, stand_ins: Mapping[str, bytes]) -> tuple[Probe, Installation]:
        assert self.environment
        if self.closed:
            raise Broken("The run was stopped.")
        memory = max(self._settings.memory_mib, DEFAULT_MEMORY_MIB) << 20
        probe = Probe(self.environment.start(probe_files()["bootstrap.py"], memory, self._gpu))
        with self._lock:
            self._running.add(probe)
        try:
            if self.closed:
                raise Broken("The run was stopped.")
            return probe, probe.greet(stand_ins)
        except Broken:
            self._discard(probe)
            raise

    def _discard(self, probe: Probe) -> None:
        probe.close()
        with self._lock:
            self._running.discard(probe)

    def _discard_spare(self, spare: Future[tuple[Probe, Installation]]) -> None:
        if spare.exception() is None:
            self._discard(spare.result()[0])
