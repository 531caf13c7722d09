"""One round of `--time` imports, compiles and runs a program under a stopwatch."""

from __future__ import annotations

import difflib
import functools
import os
import platform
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
    loaded = IMPORTERS[job["program"]["kind"]](job, inputs, stages)
    whole, compile_s = loaded.whole, None
    if whole:
        pipelines: dict[str, Any] = {"default": {"how": "the whole script"}}
        stopwatch.keep_freed_memory()
        latency_ms = stopwatch.seconds_of(lambda: seen.update(whole()), clock) * 1000
    else:
        pipelines, call = _ready_to_run(job, timed, loaded, inputs, target, stages)
        compile_s = None if loaded.run else stopwatch.cpu_seconds() - stages.cpu_at["import"]
        stages.enter("run")
        measure = functools.partial(_warm_up_and_time, job, call, loaded.output_count, clock)
        # Each thread has a pool of its own, and that of this one may have started with a single worker.
        in_this_thread = timed["threads"] == 1
        measured = measure() if in_this_thread else ThreadPoolExecutor(1).submit(measure).result()
        seen["outputs"], latency_ms = measured
    metrics = {"latency_ms": latency_ms, "compile_s": compile_s, "peak_mib": memory.peak_mib()}
    pipelines[timed["pipeline"]]["rounds"] = [metrics]
    if seen["ending"] == "returned":
        processor = stopwatch.cpu_info("model name") or platform.machine()
        seen["timing"] = {
            # The boot's id is the same in every container of a running machine.
            "machine": stopwatch.read_proc("/proc/sys/kernel/random/boot_id").strip(),
            "processor": processor if on_cpu else job["installation"]["gpu"],
            "compiled_for": cpu if on_cpu and not whole else "",
            "on_card": not on_cpu,
            "clock": clock,
            "pipelines": pipelines,
        }
    return seen


def _ready_to_run(
    job: Job, timed: Timed, loaded: Loaded, inputs: dict[str, Any], target: Any, stages: Stages
) -> tuple[dict[str, Any], Callable[[], Any]]:
    """Returns each pipeline that there is for the program, and a call that runs the one asked for."""
    frontend, place = FRONTENDS[job["frontend"]], targets.TARGETS[job["target"]]
    if loaded.run:
        call = functools.partial(loaded.run, target, place.make_device())
        return {"default": {"how": "the case's own run()"}}, call
    pipelines, compile_module = {"default": {"how": frontend.pipeline()}}, frontend.compile_module
    if frontend is relax and job["target"] == "cpu":
        pipelines["recommended"] = {"how": relax.recommended_pipeline()}
        if timed["pipeline"] == "recommended":
            compile_module = relax.compile_as_recommended
    with tuning.tuned(job["program"], stages):
        stages.enter("compile")
        compiled = compile_module(remedies.before_compiling(job, loaded.module, stages), target)
    place.finish_compiling(frontend.library(compiled), target)
    # Binding counts as compiling, because LLVM makes machine code only when a function is first asked for.
    return pipelines, frontend.bind(compiled, {**inputs, **(loaded.weights or {})}, place.make_device())


def _warm_up_and_time(
    job: Job, call: Callable[[], Any], output_count: int | None, clock: str
) -> tuple[list[Any], float]:
    """Returns the outputs of a first run, and the latency of the later ones."""
    outputs = arrays.encode_outputs(call(), output_count)
    if job["target"] == "cpu":
        return outputs, stopwatch.latency_ms(call, clock)
    # A call returns as soon as a card has been given its work.
    device = targets.TARGETS[job["target"]].make_device()
    return outputs, stopwatch.latency_ms(lambda: (call(), device.sync()), clock)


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
