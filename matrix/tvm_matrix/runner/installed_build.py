"""An installed build knows what it is and what it lacks, and passes requests to its probes."""

import contextlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from tvm_matrix.catalog.builds import Build
from tvm_matrix.environments.backend import Backend, Environment, Say
from tvm_matrix.errors import Broken, Unavailable
from tvm_matrix.files import digest
from tvm_matrix.model import TARGET_INFO, Observation
from tvm_matrix.runner.build_inventory import inventory_key
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.probe_client import Installation, Request, probe_digest
from tvm_matrix.runner.probe_pool import ProbePool
from tvm_matrix.runner.provenance import describe_build
from tvm_matrix.runner.script_packages import ScriptPackages
from tvm_matrix.runner.settings import Settings
from tvm_matrix.store.cache import Cache


class InstalledBuild:
    def __init__(self, build: Build, extra: str | None, settings: Settings, gpu: bool) -> None:
        self.build, self.extra, self.settings = build, extra, settings
        self.info = build.info().model_copy(update={"measured": datetime.now(UTC).date().isoformat()})
        # This digest changes with the install, the probe's source and the machine's CUDA.
        self.identity = ""
        self.packages = ScriptPackages(build)
        self.probes = ProbePool(settings, gpu)
        # A process has one CUDA driver, and other cells must not see the simulated device.
        self._simulating = ProbePool(settings, gpu=False, with_simulator=True)
        self._gpu = gpu
        self._environment: Environment | None = None

    @property
    def installation(self) -> Installation:
        assert self.probes.installation
        return self.probes.installation

    def provision(self, backend: Backend, say: Say) -> None:
        if self._environment is None and self.info.status == "ready":
            with self.noting_failure(say):
                self._environment = environment = backend.provision(self.build, self.extra, say)
                self.probes.environment = self._simulating.environment = environment
                found = {"backend": environment.backend, "location": environment.location}
                self.info = self.info.model_copy(update=found)

    def prepare(self, tasks: Sequence[Task], say: Say) -> None:
        """Identify the build, and give it the packages that the tasks' scripts ask for."""
        if self._environment is None or self.info.status != "ready":
            return
        with self.noting_failure(say):
            if self.probes.installation is None:
                self._identify(self._environment, say)
            found = self.installation
            programs = (task.case.program for task in tasks if task.frontend in found.frontends)
            if extended := self.packages.provide(programs, self._environment, found, say):
                self.probes.environment = self._simulating.environment = extended
                self.release_probes()

    def wants(self, task: Task) -> bool:
        """Whether the cell belongs in the run, which is known once the build is prepared."""
        beside_a_card = TARGET_INFO[task.target].simulates and self.info.gpu
        return not (beside_a_card and self.settings.simulate_only_without_gpu)

    def obstacle(self, task: Task) -> Observation | None:
        """Returns what to say of a cell that this build cannot run, or None if it can."""
        info = self.info
        # A build that never started may not have declared its frontends.
        if (info.frontends or info.status == "ready") and task.frontend not in info.frontends:
            return Observation(ending="absent", detail=f"This release has no {task.frontend.title()}.")
        if info.status != "ready":
            return Observation(
                ending="harness" if info.status == "broken" else "unavailable", detail=info.detail
            )
        if TARGET_INFO[task.target].compiles_cuda and self.installation.cuda_missing:
            return Observation(ending="unavailable", detail=self.installation.cuda_missing)
        return self.packages.lacking(task.case.program)

    def attempt(self, request: Request) -> Observation:
        apart = TARGET_INFO[request.target].simulates and not self.installation.simulator_loaded
        return (self._simulating if apart else self.probes).attempt(request)

    def release_probes(self) -> None:
        self.probes.release_idle()
        self._simulating.release_idle()

    def close(self) -> None:
        self.probes.close()
        self._simulating.close()

    @contextlib.contextmanager
    def noting_failure(self, say: Say) -> Iterator[None]:
        """A failure inside the block becomes the build's status, so that the other builds carry on."""
        try:
            yield
        except (Unavailable, Broken) as error:
            status = "not-run" if isinstance(error, Unavailable) else "broken"
            self.info = self.info.model_copy(update={"status": status, "detail": str(error)})
            if not self.probes.closed:
                say(f"{self.build.id} is {status}. {error}")

    def _identify(self, environment: Environment, say: Say) -> None:
        # With the installation in the cache, a run whose cells are all cached starts no TVM.
        known = Cache("installations", Installation)
        key = digest(environment.key, environment.machine, probe_digest(), self._gpu)
        found = known.get(key) if environment.key and self.settings.use_cache else None
        if found is None:
            found = self.probes.examine()
            if environment.key:
                known.put(key, found)
        self.probes.installation = found
        install = digest(environment.key or (found.fingerprint, self.build.env))
        self.identity = digest(probe_digest(), install, found.model_dump(exclude={"fingerprint"}))
        # `check` reruns only these installs, since results from elsewhere can name any program.
        for name in (install, digest(install, environment.location)):
            Cache("installs", str).put(name, environment.location or self.build.id)
        arch = None if found.cuda_missing else found.gpu_arch or self.settings.cuda_arch
        own = self.info.model_dump(include={"backend", "location", "measured"})
        info = describe_build(self.build, found)
        names = None if self.extra else inventory_key(self.build, install, self.probes.list_names, say)
        self.info = info.model_copy(update={**own, "install": install, "cuda_arch": arch, "names": names})
