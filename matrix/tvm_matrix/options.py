"""The options of `run`, declared once for the commands and the Python interface."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.model import GENERIC_CPU
from tvm_matrix.runner.settings import (
    DEFAULT_CUDA_ARCH,
    DEFAULT_MEMORY_MIB,
    Settings,
    available_cores,
)

if TYPE_CHECKING:
    from tvm_matrix.catalog.builds import Build
    from tvm_matrix.model import Case, Frontend, Target
    from tvm_matrix.runner.plan import Shard, Task

Choice = TypeVar("Choice", bound=str)
DEFAULT_OUT = Path("reports/latest")
# For `try --recorded`: the releases of which no binary is known.
UNINSTALLABLE = "uninstallable"
TIMING_OPTIONS = ("time", "cpu", "threads")
NOT_FOR_TESTS = ("suite", "cases", *TIMING_OPTIONS)


def _list_option(name: str, help: str) -> Any:
    return Option(name, metavar="LIST", help=help, show_default=False)


@dataclasses.dataclass(frozen=True)
class RunOptions:
    tvm: Annotated[
        list[str] | None, _list_option("--tvm", "Ids, ranges (0.19..0.27), all, or NAME=/path/to/python.")
    ] = None
    frontend: Annotated[list[str] | None, _list_option("--frontend", "relay, relax. Default: both.")] = None
    target: Annotated[list[str] | None, _list_option("--target", "cpu, cuda, cuda-sim.")] = None
    suite: Annotated[
        list[str] | None, _list_option("--suite", "Suites, or all. Default: all but the opt-in ones.")
    ] = None
    keyword: str | Sequence[str] = ""
    cases: Annotated[list[Path] | None, Option("--cases", metavar="DIR", help="Add your own cases.")] = None
    official_only: Annotated[bool, Option("--official-only", help="Leave out third-party builds.")] = False
    backend: Annotated[str, Option(metavar="auto|docker|local", help="What the builds run in.")] = "auto"
    base_image: Annotated[str | None, Option(metavar="IMAGE", help="A Debian-like image to build on.")] = None
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, max=1024, help="Cells at once. Default: one a core.")
    ] = None
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For each cell. Default: the case's own.")
    ] = None
    memory: Annotated[int, Option(metavar="MIB", min=1, help="For each cell.")] = DEFAULT_MEMORY_MIB
    cuda_arch: Annotated[str, Option(metavar="ARCH", help="What to compile for without a GPU.")] = (
        DEFAULT_CUDA_ARCH
    )
    shard: Annotated[str | None, Option(metavar="I/N", help="Run part I of N, counted from 1.")] = None
    no_cache: Annotated[bool, Option("--no-cache", help="Rerun cells. Builds stay installed.")] = False
    fresh: Annotated[bool, Option("--fresh", help="Rerun each cell in a new process. Slow.")] = False
    out: Annotated[Path, Option(metavar="DIR", help="Receives results.json and index.html.")] = DEFAULT_OUT
    time: Annotated[bool, Option("--time", help="Also measure latency, compile time and memory.")] = False
    cpu: Annotated[
        str, Option(metavar="NAME", help="With --time: generic, native, or LLVM's name for a CPU.")
    ] = GENERIC_CPU
    threads: Annotated[int, Option(metavar="N", min=1, max=1024, help="With --time: for each run.")] = 1

    def builds(self) -> list[Build]:
        from tvm_matrix.catalog.selection import select_builds

        return select_builds(split_list("--tvm", self.tvm), self.official_only)

    def frontends(self) -> tuple[Frontend, ...]:
        from tvm_matrix.model import FRONTENDS

        return choose("--frontend", self.frontend, FRONTENDS)

    def targets(self) -> tuple[Target, ...]:
        from tvm_matrix.model import TARGETS

        return choose("--target", self.target, TARGETS)

    def selected_cases(self) -> list[Case]:
        """The cases of other shards are listed, and not made."""
        from tvm_matrix.suites.select import select_cases

        keywords = [self.keyword] if isinstance(self.keyword, str) else self.keyword or [""]
        suites, roots = split_list("--suite", self.suite), self.cases or ()
        to_make = shard.holds_case if (shard := self.selected_shard()) else None
        chosen = (
            case
            for text in keywords
            for case in select_cases(suites, text, roots, not self.no_cache, to_make)
        )
        return list({case.info.id: case for case in chosen}.values())

    def tasks(self, builds: Sequence[Build]) -> list[Task]:
        from tvm_matrix.runner.plan import plan

        frontends, targets = self.frontends(), self.targets()
        tasks = plan(self.selected_cases(), [build.id for build in builds], frontends, targets)
        if not tasks:
            raise BadInput(f"No selected case runs on {' or '.join(frontends)} with {' or '.join(targets)}.")
        return tasks

    def selected_shard(self) -> Shard | None:
        from tvm_matrix.runner.plan import Shard

        if self.shard is None:
            return None
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", self.shard.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise BadInput(f"--shard: '{self.shard}' is not I/N with I from 1 to N, such as 1/3")
        return Shard(int(found[1]), int(found[2]))

    def settings(self) -> Settings:
        for option, number in (("--jobs", self.jobs), ("--memory", self.memory), ("--threads", self.threads)):
            if number is not None and number < 1:
                raise BadInput(f"{option}: {number} is not a number from 1 up")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise BadInput(f"--timeout: {self.timeout:g} is not a positive number of seconds")
        if not re.fullmatch(r"sm_\d{2,3}[af]?", self.cuda_arch.lower()):
            raise BadInput(
                f"--cuda-arch: '{self.cuda_arch}' is not an architecture such as {DEFAULT_CUDA_ARCH}"
            )
        cpu = self.cpu.strip().lower()
        if not re.fullmatch(r"[a-z0-9][\w.+-]*", cpu):
            raise BadInput(f"--cpu: '{self.cpu}' is not generic, native or a name such as core-avx2")
        if not self.time and (cpu, self.threads) != (GENERIC_CPU, 1):
            raise BadInput("--cpu and --threads say how to time cells, so they need --time")
        return Settings(
            backend=choose_one("--backend", self.backend, ("auto", "docker", "local")),
            base_image=self.base_image,
            jobs=self.jobs or available_cores(),
            timeout=self.timeout,
            memory_mib=self.memory,
            cuda_arch=self.cuda_arch.lower(),
            simulate_only_without_gpu=not self.target,
            use_cache=not (self.no_cache or self.time),
            fresh=self.fresh,
            keep_warm=self.time,
            time=self.time,
            cpu=cpu,
            threads=self.threads,
        )


def split_list(option: str, values: Sequence[str] | None) -> list[str]:
    """The items of an option that takes commas, and may be repeated."""
    items = [item.strip() for value in values or () for item in value.split(",") if item.strip()]
    if values and not items:
        raise BadInput(f"{option}: the list is empty")
    return items


def choose(option: str, values: Sequence[str] | None, choices: tuple[Choice, ...]) -> tuple[Choice, ...]:
    allowed: tuple[str, ...] = (*choices, "all")
    named = {choose_one(option, item, allowed) for item in split_list(option, values)}
    return tuple(choice for choice in choices if choice in named or "all" in named or not named)


def choose_one(option: str, value: str, choices: tuple[Choice, ...]) -> Choice:
    for choice in choices:
        if choice == value.lower():
            return choice
    raise BadInput(f"{option}: unknown value '{value}'. {suggest(value, choices)}")
