"""`--time` measures the cells that ran, one at a time. The cells of a case take turns, round by round."""

import platform
import re
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TypeAlias

from tvm_matrix.errors import BadInput, MatrixError
from tvm_matrix.files import digest
from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.judge.speed import MIN_ROUNDS
from tvm_matrix.model import (
    GENERIC_CPU,
    HOST_TARGET,
    MEMORY_METHOD,
    TARGET_INFO,
    Case,
    CellKey,
    Metrics,
    Observation,
    Pipeline,
    Series,
    Timing,
)
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.retries import with_remedies
from tvm_matrix.runner.settings import Settings

TimeRound: TypeAlias = Callable[[Task, Pipeline], Observation]

ROUNDS = 5
# A case that has taken this long stops at the fewest rounds that can be compared.
_LONG_SECONDS = 30
_BOOT = Path("/proc/sys/kernel/random/boot_id")
_CPU_INFO = Path("/proc/cpuinfo")
# What an LLVM that cannot list its CPUs prints, before it compiles for a generic one.
_UNKNOWN_CPU = "is not a recognized processor"


@dataclass
class _Contender:
    """A contender is a cell that is being timed, with what its rounds have shown so far."""

    task: Task
    seen: Observation
    pipelines: dict[Pipeline, Series] = field(default_factory=lambda: {"default": Series()})
    # This is where the cell ran, as the probe told it.
    place: Timing = field(default_factory=lambda: Timing(machine=""))
    refuses_cpu: bool = False

    def take_turn(self, time_round: TimeRound) -> None:
        task = self.task._replace(case=with_remedies(self.task.case, self.seen.needed))
        self._run(task, "default", time_round)
        if "recommended" in self.pipelines:
            self._run(task, "recommended", time_round)

    def _run(self, task: Task, pipeline: Pipeline, time_round: TimeRound) -> None:
        series = self.pipelines[pipeline]
        if series.problem:
            return
        seen = time_round(task, pipeline)
        if pipeline == "default":
            self.refuses_cpu = seen.ending == "unavailable" or _UNKNOWN_CPU in seen.stderr
        problem = self._problem(seen)
        if problem or not seen.timing:
            self.pipelines[pipeline] = Series(how=series.how, problem=problem)
            return
        self.place, new = seen.timing, seen.timing.pipelines[pipeline]
        series = Series(how=new.how, rounds=(*series.rounds, *map(_rounded, new.rounds)))
        self.pipelines = seen.timing.pipelines | self.pipelines | {pipeline: series}

    def _problem(self, seen: Observation) -> str | None:
        """Another CPU or pipeline may fail where the cell passed, and then its speed means nothing."""
        if _UNKNOWN_CPU in seen.stderr:
            return "This build's LLVM does not know that CPU."
        if seen.signal == "SIGILL":
            return "The code has instructions that this machine's processor lacks."
        case = self.task.case
        if seen.timing:
            now = decide_case(case, self.seen.model_copy(update={"outputs": seen.outputs}))
            was = decide_case(case, self.seen)
            return now.message if was.outcome == "pass" and now.outcome != "pass" else None
        if seen.raised:
            last = seen.raised.text.strip().splitlines() or [""]
            return f"It failed at {seen.stage}. {seen.raised.type}: {last[-1][:300]}"
        return decide_case(case, seen).message or f"It crashed with {seen.signal}."


def timed(
    tasks: Sequence[Task],
    observations: Mapping[CellKey, Observation],
    time_round: TimeRound,
    settings: Settings,
    progress: Progress,
) -> dict[CellKey, Observation]:
    """Returns the observations of the cells that can be timed, each with its timing."""
    by_case: dict[str, list[_Contender]] = {}
    for task in tasks:
        seen = observations.get(task.key)
        meaningless = TARGET_INFO[task.target].simulates or task.case.info.saved
        if seen and seen.ending == "returned" and not meaningless:
            by_case.setdefault(task.case.info.id, []).append(_Contender(task, seen))
    if any(TARGET_INFO[key.target].simulates for key in observations):
        progress.say("Simulated cells are not timed: their speed is the simulator's.")
    shared = {
        "run": uuid.uuid4().hex[:12],
        "measured": datetime.now(UTC).date().isoformat(),
        "cpu": settings.cpu,
        "threads": settings.threads,
        "memory_method": MEMORY_METHOD,
    }
    found = {}
    with Isolated() as helper:
        for number, (name, contenders) in enumerate(by_case.items(), 1):
            among = f", case {number} of {len(by_case)}" if len(by_case) > 1 else ""
            progress.doing(f"timing {name}{among}")
            yardstick = _take_turns(contenders, time_round, helper, settings)
            for one in contenders:
                own = {
                    "machine": _machine(one.place),
                    "pipelines": one.pipelines,
                    "onnxruntime": yardstick if _beside_onnxruntime(one) else None,
                }
                timing = one.place.model_copy(update=shared | own)
                found[one.task.key] = one.seen.model_copy(update={"timing": timing})
    return found


def _take_turns(
    contenders: list[_Contender], time_round: TimeRound, helper: Isolated, settings: Settings
) -> Series:
    """Times each cell round by round, and returns the rounds that onnxruntime ran between them."""
    case, started, yardstick = contenders[0].task.case, time.monotonic(), Series()
    # Tuning finds another program each time.
    for done in range(1 if case.program.is_tuned else ROUNDS):
        if done >= MIN_ROUNDS and time.monotonic() - started > _LONG_SECONDS:
            break
        # Back and forth, so that a load which grows or repeats does not always meet the same build.
        for one in contenders[:: -1 if done % 2 else 1]:
            one.take_turn(time_round)
        on_cpu = [one for one in contenders if one.task.target == HOST_TARGET]
        if settings.cpu != GENERIC_CPU and on_cpu and all(one.refuses_cpu for one in on_cpu):
            raise BadInput(f"--cpu {settings.cpu}: {on_cpu[-1].pipelines['default'].problem}")
        if not yardstick.problem and any(map(_beside_onnxruntime, contenders)):
            yardstick = _with_round_of_onnxruntime(yardstick, case, helper, settings.threads)
    return yardstick


def _beside_onnxruntime(one: _Contender) -> bool:
    case = one.task.case
    plain_model = case.info.kind_traits.tests_onnx_importer and not case.info.invalid
    return plain_model and one.task.target == HOST_TARGET and _is_this_machine(one.place)


def _with_round_of_onnxruntime(series: Series, case: Case, helper: Isolated, threads: int) -> Series:
    try:
        how, metrics = helper.call(
            "tvm_matrix.programs.onnx.onnxruntime_timing:time_onnxruntime", case.program, threads
        )
    except MatrixError as error:
        return Series(problem=str(error)[-300:])
    return Series(how=how, rounds=(*series.rounds, _rounded(metrics)))


def _rounded(metrics: Metrics) -> Metrics:
    return Metrics.model_validate({name: value and float(f"{value:.4g}") for name, value in metrics})


def _is_this_machine(place: Timing) -> bool:
    """A cell ran elsewhere if the Docker engine is remote, or in a virtual machine."""
    return _BOOT.exists() and place.machine == _BOOT.read_text().strip()


def _machine(place: Timing) -> str:
    """This machine keeps its name over a restart. Of another, only the boot is known."""
    return digest(_own_name() if _is_this_machine(place) else place.machine, place.processor)[:12]


@cache
def _own_name() -> tuple[str, int, list[str]]:
    # Hosted runners share a name, but not a network address. Clones of a virtual machine share both.
    return platform.node(), uuid.getnode(), generation(_CPU_INFO.read_text())


def generation(cpu_info: str) -> list[str]:
    """Returns what tells apart processors that a hypervisor gives one name, such as "AMD EPYC"."""
    return sorted(set(re.findall(r"^(?:cpu family|model|stepping|CPU part)\s*:.*", cpu_info, re.MULTILINE)))
