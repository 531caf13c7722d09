"""These types hold how fast a cell is, and how much memory it takes."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, TypeAlias, get_args

from pydantic import Field

from tvm_matrix.model.words import Frozen

Metric: TypeAlias = Literal["latency_ms", "compile_s", "peak_mib"]
Pipeline: TypeAlias = Literal["default", "recommended"]
METRICS: tuple[Metric, ...] = get_args(Metric)
PIPELINES: tuple[Pipeline, ...] = get_args(Pipeline)
GENERIC_CPU = "generic"
# Raise this when a change to the probe's MemoryGauge changes what it reads.
MEMORY_METHOD = 1

_Amount: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Metrics(Frozen):
    latency_ms: _Amount = Field(description="One run, after a warm-up. For a script, the whole script.")
    compile_s: _Amount | None = Field(description="Import and compilation. Null where a run includes them.")
    peak_mib: _Amount | None = Field(
        description="The most resident memory, above that of TVM when idle. Null where it was withdrawn."
    )


class Figure(NamedTuple):
    """The median and the spread of one metric over the rounds."""

    median: float
    low: float
    high: float
    rounds: int

    @classmethod
    def of(cls, values: Sequence[float]) -> Figure | None:
        return cls(statistics.median(values), min(values), max(values), len(values)) if values else None

    @property
    def spread(self) -> float:
        """The spread is the range from the lowest to the highest, as a share of the median."""
        return (self.high - self.low) / self.median if self.median else 0.0


class Series(Frozen):
    """One way to compile and run a cell. Each round is a process of its own."""

    how: str = Field("", description="The pipeline, in words.")
    rounds: tuple[Metrics, ...] = ()
    problem: str | None = Field(None, description="Why it has no rounds.")

    def figure(self, metric: Metric) -> Figure | None:
        values = (getattr(one, metric) for one in self.rounds)
        return Figure.of([value for value in values if value is not None])


class Timing(Frozen):
    """All that `--time` measured of one cell."""

    machine: str = Field(description="Identifies the machine. Figures compare only on the same one.")
    processor: str = ""
    run: str = Field("", description="Equal for cells that were timed in turns with each other.")
    measured: str | None = Field(None, description="The date of that run.")
    cpu: str = Field(GENERIC_CPU, description="As --cpu gave it.")
    compiled_for: str = Field(GENERIC_CPU, description="As LLVM was told. Empty for a script or a GPU.")
    on_card: bool = Field(False, description="The processor is a GPU.")
    threads: int = 1
    clock: Literal["cpu", "wall"] = Field("cpu", description="Of latency. Compile time is always CPU time.")
    memory_method: int | None = Field(
        None, description="Identifies how peaks of memory were measured. Null where that is not known."
    )
    pipelines: dict[Pipeline, Series] = {}
    onnxruntime: Series | None = Field(None, description="The same model and threads, in the same turns.")

    def figure(self, metric: Metric, pipeline: Pipeline = "default") -> Figure | None:
        return self.pipelines.get(pipeline, Series()).figure(metric)

    @property
    def run_compiles(self) -> bool:
        """Whether the latency may include compilation, as for a script or a case with its own run()."""
        return self.figure("compile_s") is None

    @property
    def metrics(self) -> Metrics | None:
        """These are the medians of the default pipeline, or None if it has no rounds."""
        figures = {metric: self.figure(metric) for metric in METRICS}
        medians = {metric: figure and figure.median for metric, figure in figures.items()}
        return None if medians["latency_ms"] is None else Metrics.model_validate(medians)
