"""One round of `--time`: imports, compiles and runs a program under a stopwatch."""

from __future__ import annotations

import difflib
import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

import tvm

from . import arrays, remedies, stopwatch, targets, tuning
from .frontends import FRONTENDS, relax
from .importers import IMPORTERS
from .importers.loaded import Loaded
from .protocol import Job, Observation, Timed
from .stages import Stages, Unavailable
from .targets.cpu import HOST

# For an LLVM that cannot say what `native` is: a flag of the processor, and a CPU that old LLVMs know.
_BY_FLAG = (("avx512bw", "skylake-avx512"), ("avx2", "core-avx2"))


def timed_round(job: Job, timed: Timed, stages: Stages) -> Observation:
    os.environ["TVM_NUM_THREADS"] = str(timed["threads"])
    on_cpu = job["target"] == "cpu"
    clock = "cpu" if on_cpu and timed["threads"] == 1 else "wall"
    cpu = _llvm_name(timed["cpu"]) if on_cpu else "generic"
    target = targets.make(job["target"], job)
    if cpu != "generic":
        target = tvm.target.Target({**HOST, "mcpu": cpu})
    targets.TARGETS[job["target"]].prepare(job, target)
    seen: Observation = {"ending": "returned"}
    inputs = arrays.decode_inputs(job["program"]["inputs"])
    memory = stopwatch.MemoryGauge()
    loaded = IMPORTERS[job["program"]["kind"]].load(job, inputs, stages)
    if loaded.whole:
        pipelines = _measure_whole(loaded.whole, memory, clock, seen)
    else:
        pipelines = _measure(job, timed, loaded, inputs, memory, target, clock, stages, seen)
    if seen["ending"] == "returned":
        seen["timing"] = {
            "machine": stopwatch.boot(),
            "processor": stopwatch.processor() if on_cpu else job["installation"]["gpu"],
            "compiled_for": cpu if on_cpu and not loaded.whole else "",
            "on_card": not on_cpu,
            "clock": clock,
            "pipelines": pipelines,
        }
    return seen


def _measure_whole(
    run: Callable[[], Observation], memory: stopwatch.MemoryGauge, clock: str, seen: Observation
) -> dict[str, Any]:
    stopwatch.keep_freed_memory()
    whole = stopwatch.seconds_of(lambda: seen.update(run()), clock)
    return {"default": {"how": "the whole script", "rounds": [_round(whole * 1000, None, memory)]}}


def _measure(
    job: Job,
    timed: Timed,
    loaded: Loaded,
    inputs: dict[str, Any],
    memory: stopwatch.MemoryGauge,
    target: Any,
    clock: str,
    stages: Stages,
    seen: Observation,
) -> dict[str, Any]:
    """Returns each pipeline that there is for the program, with a round for the one that was asked for."""
    program, frontend, place = job["program"], FRONTENDS[job["frontend"]], targets.TARGETS[job["target"]]
    compile_s = None
    if loaded.run:
        pipelines: dict[str, Any] = {"default": {"how": "the case's own run()"}}
        call: Callable[[], Any] = functools.partial(loaded.run, target, place.make_device())
    else:
        pipelines, compile_module = {"default": {"how": frontend.pipeline()}}, frontend.compile_module
        if frontend is relax and job["target"] == "cpu":
            pipelines["recommended"] = {"how": relax.recommended_pipeline()}
            if timed["pipeline"] == "recommended":
                compile_module = relax.compile_as_recommended
        with tuning.tuned(program, stages):
            stages.enter("compile")
            compiled = compile_module(remedies.before_compiling(job, loaded.module, stages), target)
        place.finish_compiling(frontend.library(compiled), target)
        # LLVM makes machine code only when a function is first asked for.
        call = frontend.bind(compiled, inputs, place.make_device())
        compile_s = stopwatch.cpu_seconds() - stages.cpu_at["import"]
    stages.enter("run")

    def warm_up_and_time() -> float:
        seen["outputs"] = arrays.encode_outputs(call(), loaded.output_count)
        work = call if job["target"] == "cpu" else _then_waiting(call, place.make_device())
        return stopwatch.latency_ms(work, clock)

    if timed["threads"] == 1:
        latency = warm_up_and_time()
    else:
        # Each thread has a pool of its own, and that of this one may have started with a single worker.
        latency = ThreadPoolExecutor(1).submit(warm_up_and_time).result()
    pipelines[timed["pipeline"]]["rounds"] = [_round(latency, compile_s, memory)]
    return pipelines


def _round(latency_ms: float, compile_s: float | None, memory: stopwatch.MemoryGauge) -> dict[str, Any]:
    return {"latency_ms": latency_ms, "compile_s": compile_s, "peak_mib": memory.peak_mib()}


def _then_waiting(call: Callable[[], Any], device: Any) -> Callable[[], object]:
    """A call returns as soon as a card has been given its work."""
    return lambda: (call(), device.sync())


def _llvm_name(cpu: str) -> str:
    if cpu == "native":
        ask = tvm.get_global_func("target.llvm_get_system_cpu", True)
        flags = stopwatch.cpu_info("flags").split()
        cpu = str(ask()) if ask else next((name for flag, name in _BY_FLAG if flag in flags), "generic")
    # Given a name that it lacks, LLVM would only warn, and compile for a generic CPU.
    listed = tvm.get_global_func("target.llvm_get_cpu_archlist", True)
    if cpu != "generic" and listed:
        known = [str(name) for name in listed(tvm.target.Target(dict(HOST)))]
        if cpu not in known:
            nearest = " or ".join(difflib.get_close_matches(cpu, known, 2) or ["native"])
            raise Unavailable(f"This build's LLVM knows no CPU '{cpu}'. Did you mean {nearest}?")
    return cpu
