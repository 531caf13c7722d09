"""Takes one case through import, tuning, compilation and a run."""

from __future__ import annotations

import functools
import sys
import warnings
from typing import Any, Callable, Sequence

import numpy as np
import onnx

from . import arrays, capture, casekit, exceptions, frontends, linking, poison, remedies, targets, tuning
from .cuda import simulator
from .importers import IMPORTERS, WARM_UPS
from .importers.loaded import Loaded
from .protocol import Job, Observation
from .stages import NoVerdict, Stages, Unavailable
from .timed_round import timed_round

_NEEDS_DEVICE = "This case compiles and runs in one step, so it needs a GPU or --target cuda-sim."


def execute(job: Job, stages: Stages) -> Observation:
    built: Observation = {}
    try:
        result = _carry_out(job, stages, built)
    except BaseException as error:
        stop = NoVerdict.behind(error)
        if stop is not None:
            return {
                "ending": stop.ending,
                "detail": capture.clip(str(stop)),
                "reason": stop.reason,
                "stage": None,
            }
        result = {**built, "ending": "raised", "raised": exceptions.describe(error)}
    return {"seconds": stages.seconds(), "items": stages.items, **result}


def warm_up(job: Job) -> None:
    """Pay the costs of a first compilation once, before forking."""
    if job["program"]["kind"] in WARM_UPS:
        WARM_UPS[job["program"]["kind"]]()
    # A child cannot use a device that its parent has touched, so whatever runs here runs on the CPU.
    name = "cpu" if job["installation"]["gpu"] else job["target"]
    place, target, frontend = targets.TARGETS[name], targets.make(name, job), frontends.load(job["frontend"])
    place.prepare(job, target)
    simulator.hide_device()
    value = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Add", ["x", "x"], ["s"]), onnx.helper.make_node("Relu", ["s"], ["y"])],
        "warm_up",
        [value("x", onnx.TensorProto.FLOAT, [11, 13])],
        [value("y", onnx.TensorProto.FLOAT, [11, 13])],
    )
    model = onnx.helper.make_model(graph, ir_version=3, opset_imports=[onnx.helper.make_opsetid("", 7)])
    inputs = {"x": np.ones((11, 13), "float32")}
    # Leaving this block makes Python forget which warnings it has shown, so each cell shows its own.
    with warnings.catch_warnings():
        compiled = frontend.compile_module(frontend.import_onnx(model, inputs), target)
        place.finish_compiling(frontend.library(compiled), target)
        if name == "cpu":
            frontend.run(compiled, inputs, place.make_device())


def _carry_out(job: Job, stages: Stages, built: Observation) -> Observation:
    """`built` receives what is known of the compiled code, which holds even if the run fails."""
    program, frontend = job["program"], frontends.load(job["frontend"])
    linking.do_without_compiler()
    sys.modules["casekit"] = casekit
    if job["timed"]:
        return timed_round(job, job["timed"], stages)
    target, installation = targets.make(job["target"], job), job["installation"]
    place = targets.TARGETS[job["target"]]
    place.prepare(job, target)
    poison.start()
    inputs = arrays.decode_inputs(program["inputs"])
    loaded = IMPORTERS[program["kind"]](job, inputs, stages)
    if loaded.whole:
        return loaded.whole()
    if loaded.run:
        if not place.can_run(installation):
            raise Unavailable(_NEEDS_DEVICE)
        device = place.make_device()
        stages.enter("run")
        return _finish(job, loaded, [functools.partial(loaded.run, target, device)], stages, {})
    _stop_if_asked(job, "import")
    with tuning.tuned(program, stages):
        stages.enter("compile")
        compiled = frontend.compile_module(remedies.before_compiling(job, loaded.module, stages), target)
    built.update(place.finish_compiling(frontend.library(compiled), target))
    _stop_if_asked(job, "compile")
    if not place.can_run(installation):
        return {"ending": "compiled", "detail": installation["gpu_unusable"] or "", **built}
    stages.enter("run")
    draws = [inputs, *map(arrays.decode_inputs, program["further_inputs"])]
    draws = [{**draw, **(loaded.weights or {})} for draw in draws]
    runs = [functools.partial(frontend.run, compiled, draw, place.make_device()) for draw in draws]
    return _finish(job, loaded, runs, stages, built)


def _stop_if_asked(job: Job, stage: str) -> None:
    if job["program"]["until"] == stage:
        raise Unavailable(f"Only the stages up to {stage} were asked for.")


def _finish(
    job: Job, loaded: Loaded, runs: Sequence[Callable[[], Any]], stages: Stages, built: Observation
) -> Observation:
    def outputs(draw: int = 0) -> list[Any]:
        stages.draw = draw
        # Reading the outputs belongs to the run: a GPU reports a kernel's fault only then.
        return arrays.encode_outputs(runs[draw](), loaded.output_count)

    first, *further = map(outputs, range(len(runs)))
    seen: Observation = {
        **built,
        **stages.reference,
        "ending": "returned",
        "outputs": first,
        "further": further,
    }
    stages.draw = 0
    stages.enter("compare")
    if job["target"] == simulator.TARGET:
        seen["seconds"] = stages.seconds()
        seen.update(simulator.nudged_runs(seen, outputs, job["limits"]))
    return seen
