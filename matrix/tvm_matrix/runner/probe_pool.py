"""A pool starts the probes of one build, lends them out, replaces those that fail, and ends them."""

import contextlib
import threading
from collections.abc import Iterator, Mapping

from tvm_matrix import simulator
from tvm_matrix.environments.backend import Environment
from tvm_matrix.errors import Broken, Unavailable
from tvm_matrix.model import Observation
from tvm_matrix.runner.probe_client import Installation, LacksDriver, Listing, Probe, Request, probe_files
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB, Settings

# After this many probes in a row have failed, the rest of the build's cells are broken without a try.
_MAX_FAILURES = 6


class ProbePool:
    def __init__(self, settings: Settings, gpu: bool, with_simulator: bool = False) -> None:
        """With `with_simulator`, the probes load the simulator in place of NVIDIA's libraries."""
        self.environment: Environment | None = None
        # Every probe must report this installation. If it is not set, the first probe decides.
        self.installation: Installation | None = None
        self.closed = False
        self._settings, self._gpu, self._with_simulator = settings, gpu, with_simulator
        self._lock = threading.Lock()
        self._idle: list[Probe] = []
        self._running: set[Probe] = set()
        self._failures = 0

    def examine(self) -> Installation:
        """Start a probe and ask what it finds."""
        probe, found = self._start()
        self._idle.append(probe)
        return found

    def attempt(self, request: Request) -> Observation:
        if self._failures >= _MAX_FAILURES:
            return Observation(ending="harness", detail="The build's probe keeps failing.")
        try:
            with self._borrowed() as probe:
                observation = probe.observe(request)
        except Unavailable as error:
            return Observation(ending="unavailable", detail=str(error))
        except Broken as error:
            self._failures += 1
            return Observation(ending="harness", detail=str(error))
        self._failures = 0
        return observation

    def list_names(self, with_entries: bool) -> Listing:
        """Asks a probe for the build's Python names. Raises Broken."""
        with self._borrowed() as probe:
            return probe.list_names(with_entries)

    def release_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for probe in idle:
            self._discard(probe)

    def close(self) -> None:
        with self._lock:
            self.closed = True
            running = list(self._running)
        for probe in running:
            self._discard(probe)

    @contextlib.contextmanager
    def _borrowed(self) -> Iterator[Probe]:
        with self._lock:
            probe = self._idle.pop() if self._idle else None
        probe = probe or self._another()
        try:
            yield probe
        except Broken:
            self._discard(probe)
            raise
        if self._settings.fresh:
            self._discard(probe)
        else:
            self._idle.append(probe)

    def _another(self) -> Probe:
        assert self.environment
        probe, found = self._start()
        self.installation = self.installation or found
        ignored = {"fingerprint"} if self.environment.key else set()
        if found.model_dump(exclude=ignored) != self.installation.model_dump(exclude=ignored):
            self._discard(probe)
            raise Broken(
                "The install or the machine changed since it was examined. Run again with --no-cache."
            )
        return probe

    def _start(self) -> tuple[Probe, Installation]:
        if not self._with_simulator:
            try:
                return self._start_with({})
            except LacksDriver:
                # Such a build cannot even be imported without one, whatever the target.
                self._with_simulator = True
        try:
            return self._start_with(simulator.libraries())
        except simulator.Unavailable as error:
            raise Unavailable(f"It needs the CUDA simulator. {error}") from None

    def _start_with(self, libraries: Mapping[str, bytes]) -> tuple[Probe, Installation]:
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
            return probe, probe.greet(libraries)
        except Broken:
            self._discard(probe)
            raise

    def _discard(self, probe: Probe) -> None:
        probe.close()
        with self._lock:
            self._running.discard(probe)
