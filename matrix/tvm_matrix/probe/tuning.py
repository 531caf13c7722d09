"""The tune stage runs `tvmc tune` with the xgb tuner, bounded and on loopback."""

from __future__ import annotations

import base64
import contextlib
import functools
import importlib
import importlib.util
import inspect
from pathlib import Path
from typing import Any, Iterator, cast

import tvm

from . import linking
from .exceptions import CommandFailed
from .protocol import OnnxProgram, Program
from .stages import Absent, NoVerdict, Stages, Unavailable
from .targets.cpu import TRIPLE

# The default annealing asks the cost model 64,000 times for each plan, which takes most of a minute.
_ANNEALING_STEPS = 20


@contextlib.contextmanager
def tuned(asked: Program, stages: Stages) -> Iterator[None]:
    """If the program asks for it, tune, and compile with the best schedules inside this block."""
    program = cast(OnnxProgram, asked)
    tuning = program.get("tuning")
    if not tuning:
        yield
        return
    if not importlib.util.find_spec("tvm.driver.tvmc"):
        raise Absent("This release has no tvmc.")
    if not importlib.util.find_spec("xgboost"):
        raise Unavailable("Tuning needs xgboost. Install it into this build's Python.")
    linking.require_compiler("Tuning")
    stages.enter("tune")
    Path("model.onnx").write_bytes(base64.b64decode(program["model"]))
    importlib.import_module("tvm.driver.tvmc.autotuner")
    _stay_on_loopback()
    plans = _bound_the_tuner(tuning["plan_size"])
    status = importlib.import_module("tvm.driver.tvmc.main")._main(
        [
            *("tune", "model.onnx", "--output=records.json", f"--target=llvm -mtriple={TRIPLE}"),
            *("--tuner=xgb", f"--trials={tuning['trials']}", "--number=1", "--repeat=1"),
        ]
    )
    if status:
        raise CommandFailed(f"tvmc tune ended with status {status}")
    if not plans:
        raise NoVerdict("Tuning ended before the cost model was fitted and used, so it shows nothing.")
    with tvm.autotvm.apply_history_best("records.json"):
        yield


def _bound_the_tuner(plan_size: int) -> list[Any]:
    """Make the cost model come into play early. Returns a list that gains each plan made with it."""
    tuner = tvm.autotvm.tuner.XGBTuner
    annealer = importlib.import_module("tvm.autotvm.tuner.sa_model_optimizer").SimulatedAnnealingOptimizer
    _override(tuner, plan_size=plan_size, num_threads=1)
    _override(annealer, n_iter=_ANNEALING_STEPS)
    # The same batches on every machine. Later releases accept no other fixed number.
    _override(tvm.autotvm.LocalBuilder, n_parallel=1, timeout=120)
    plans = []
    find_maximums = annealer.find_maximums

    def counting(*args: Any, **kwargs: Any) -> Any:
        plans.append(find_maximums(*args, **kwargs))
        return plans[-1]

    annealer.find_maximums = counting
    return plans


def _stay_on_loopback() -> None:
    _override(importlib.import_module("tvm.rpc.tracker").Tracker, host="127.0.0.1")
    _override(importlib.import_module("tvm.rpc.server").Server, host="127.0.0.1")


def _override(cls: Any, **forced: Any) -> None:
    """Force arguments of a constructor that tvmc has no option for."""
    construct = cls.__init__

    @functools.wraps(construct)
    def overriding(*args: Any, **kwargs: Any) -> None:
        call = inspect.signature(construct).bind(*args, **kwargs)
        call.apply_defaults()
        call.arguments.update(forced)
        construct(*call.args, **call.kwargs)

    cls.__init__ = overriding
