"""Runs inside a build, beside model.onnx. Compiles it in each way, and prints its error and its times."""

import importlib
import logging
import os
import statistics
import sys
import time

import numpy as np
import onnx
import tvm

RUNS = 5


def cpu_seconds():
    return sum(os.times()[:4])


def build_candidate(module, target, params):
    """The default also imports every GPU's intrinsics, which takes half a minute for each kernel."""
    passes = tvm.s_tir.transform if hasattr(tvm, "s_tir") else tvm.tir.transform
    return tvm.build(passes.RemoveWeightLayoutRewriteBlock(True)(module), target=target)


def tuning(schedule, trials):
    """Both frontends get the same search. So few trials would teach a cost model nothing."""
    timing = schedule.runner.EvaluatorConfig(number=1, repeat=1, min_repeat_ms=10)
    return {
        "work_dir": "tuning",
        "max_trials_global": 100 * trials,
        "max_trials_per_task": trials,
        "num_trials_per_iter": trials,
        "strategy": "replay-trace",
        "cost_model": "random",
        "task_scheduler": "round-robin",
        "builder": schedule.builder.LocalBuilder(max_workers=1, timeout_sec=60, f_build=build_candidate),
        "runner": schedule.runner.LocalRunner(evaluator_config=timing),
        "seed": 0,
    }


def relax_ways(model, inputs, target, trials):
    from tvm import relax
    from tvm.relax.frontend.onnx import from_onnx
    from tvm.s_tir import dlight, meta_schedule

    def fused():
        with target:
            return relax.get_pipeline("zero")(relax.transform.DecomposeOpsForInference()(from_onnx(model)))

    def with_dlight():
        with target:
            scheduled = dlight.ApplyDefaultSchedule(dlight.cpu.GEMV(), dlight.cpu.Reduction())(fused())
        return tvm.compile(scheduled, target)

    def tuned():
        module = fused()
        database = meta_schedule.relax_integration.tune_relax(
            module, {}, target, **tuning(meta_schedule, trials)
        )
        with target, database:
            return tvm.compile(relax.transform.MetaScheduleApplyDatabase()(module), target)

    def runner(compiled):
        machine = relax.VirtualMachine(compiled, tvm.cpu())
        values = [tvm.runtime.tensor(value) for value in inputs.values()]
        return lambda: machine["main"](*values)

    recommended = relax.get_default_pipeline(target)
    return runner, {
        "untuned": lambda: tvm.compile(from_onnx(model), target),
        "recommended pipeline": lambda: tvm.compile(from_onnx(model), target, relax_pipeline=recommended),
        "DLight's CPU rules": with_dlight,
        "tuned": tuned,
    }


def relay_ways(model, inputs, target, trials):
    from tvm import meta_schedule, relay
    from tvm.contrib import graph_executor

    module, params = relay.frontend.from_onnx(model, {name: value.shape for name, value in inputs.items()})

    def untuned():
        with tvm.transform.PassContext(opt_level=3):
            return relay.build(module, target, params=params)

    def tuned():
        tools = meta_schedule.relay_integration
        database = tools.tune_relay(module, params, target, **tuning(meta_schedule, trials))
        return tools.compile_relay(database, module, target, params)

    def runner(compiled):
        executor = graph_executor.GraphModule(compiled["default"](tvm.cpu()))
        executor.set_input(**inputs)
        return lambda: (executor.run(), executor.get_output(0))[1]

    return runner, {"untuned": untuned, "tuned": tuned}


def main(frontend, trials):
    logging.disable(logging.WARNING)
    processor = importlib.import_module("tvm.target.codegen").llvm_get_system_cpu()
    target = tvm.target.Target({"kind": "llvm", "mcpu": str(processor), "num-cores": 1})
    ways = relax_ways if frontend == "relax" else relay_ways
    runner, compilers = ways(onnx.load("model.onnx"), dict(np.load("inputs.npz")), target, int(trials))
    expected = np.load("expected.npy")
    for name, compile_it in compilers.items():
        start, wall = cpu_seconds(), time.monotonic()
        run = runner(compile_it())
        took = f"{cpu_seconds() - start:.0f} CPU s and {time.monotonic() - wall:.0f} s to compile"
        error = np.abs(run().numpy() - expected).max() / np.abs(expected).max()
        times = []
        for _ in range(RUNS):
            start = time.process_time()
            run()
            times.append(1000 * (time.process_time() - start))
        latency = f"{statistics.median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})"
        print(
            f"  {name}, {processor}: {latency}; {took}; error {error:.0e} of the largest output", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
