"""Keeps a build's observations under keys that change with all that a cell depends on."""

from tvm_matrix import simulator
from tvm_matrix.files import digest
from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.model import TARGET_INFO, Observation
from tvm_matrix.runner.installed_build import InstalledBuild
from tvm_matrix.runner.outside_reads import may_read_outside
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.probe_client import Limits
from tvm_matrix.store.cache import Cache


class CellCache:
    def __init__(self, install: InstalledBuild) -> None:
        self._install = install
        self._observations = Cache("observations", Observation)

    def get(self, task: Task, limits: Limits) -> Observation | None:
        program, attached = task.case.program, bool(self._install.build.install)
        sources = filter(None, (program.source_for(task.frontend), *program.further_sources))
        if any(may_read_outside(source, attached) for source in sources):
            return None
        return self._observations.get(self.key(task, limits)) if self._install.settings.use_cache else None

    def put(self, task: Task, limits: Limits, seen: Observation) -> None:
        # Whether this copy of tvm-matrix has the simulator is no part of the key.
        no_simulator = TARGET_INFO[task.target].simulates and seen.ending == "unavailable"
        if not no_simulator and decide_case(task.case, seen).outcome != "broken":
            self._observations.put(self.key(task, limits), seen)

    def key(self, task: Task, limits: Limits) -> str:
        install, place = self._install, TARGET_INFO[task.target]
        arch = install.info.cuda_arch if place.compiles_cuda else None
        target = (task.target, simulator.digest()) if place.simulates else task.target
        packages = install.packages.key if task.case.program.added_packages else ""
        return digest(
            [install.identity + packages, task.case.info.digest, task.frontend, target, arch, *limits]
        )
