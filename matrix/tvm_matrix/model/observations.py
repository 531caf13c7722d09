"""An observation is what the probe saw of a cell, before any judgement."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from tvm_matrix.model import older_files
from tvm_matrix.model.builds import BuildInfo, Provenance
from tvm_matrix.model.cases import CaseInfo, Expectation
from tvm_matrix.model.reasons import Reason
from tvm_matrix.model.remedies import Remedy
from tvm_matrix.model.scripts import ScriptRun
from tvm_matrix.model.simulation import Simulation
from tvm_matrix.model.targets import Lane, Target
from tvm_matrix.model.timings import Timing
from tvm_matrix.model.words import Frontend, Frozen, Noise, Stage, Value


class CellKey(NamedTuple):
    case: str
    build: str
    frontend: Frontend
    target: Target

    @property
    def lane(self) -> Lane:
        return Lane(self.frontend, self.target)


class Raised(Frozen):
    type: str
    text: str
    traceback: str = ""
    # Whose code raised: TVM or something that it called, the case's own, or the probe's.
    origin: Literal["tvm", "case", "probe"] = "tvm"

    @property
    def line(self) -> str:
        return f"{self.type}: {self.text.strip()[:300]}"


Ending: TypeAlias = Literal[
    "returned",  # ran to the end
    "compiled",  # CUDA code was built, and there is no GPU
    "raised",
    "signal",
    "exit",  # the process left without a result
    "memory",
    "timeout",
    "absent",  # the release lacks the frontend, feature or opset
    "unavailable",  # the build or device could not be had
    "harness",  # our fault, or the environment's
]


class Observation(Frozen):
    """What the probe saw, with no judgement."""

    ending: Ending
    stage: Stage | None = None
    detail: str = ""
    outputs: tuple[Value, ...] | None = None
    # The outputs of another run of the same program, such as eager PyTorch's, to be judged against.
    reference: tuple[Value, ...] | None = None
    in_reference: bool = False  # the cell ended during that other run
    reference_error: tuple[Noise, ...] = ()  # how far those are from its own in float64
    further: tuple[tuple[Value, ...], ...] = ()  # the outputs for further inputs
    draw: int = 0  # the draw of the inputs in which a run failed
    raised: Raised | None = None
    stdout: str = ""
    stderr: str = ""
    signal: str | None = None  # a name, such as SIGSEGV
    exit_code: int | None = None
    seconds: dict[Stage, float] = {}
    cubin_bytes: int | None = None
    simulation: Simulation | None = None
    untried: tuple[Remedy, ...] = ()  # those that would change what TVM is asked to do
    # For a retry that worked: its remedies, and the failure without them.
    needed: tuple[Remedy, ...] = ()
    first: Observation | None = None
    script: ScriptRun | None = None
    flaky: bool = False  # a repeat ended differently
    reason: Reason | None = Field(default_factory=older_files.reason_of_observation)
    # Set where it is not the build's own: the cell was kept from an earlier run.
    provenance: Provenance | None = None
    # The start of the `actual` and `reference` outputs as text, where the outputs themselves are left out.
    previews: dict[str, str] = {}
    # A timing is added after the cache is read, so the cache never holds one.
    timing: Timing | None = None
    # What the run found to make further cells of, by name. The cache holds them, and results do not.
    items: dict[str, str] = {}

    def without_models(self) -> Observation:
        """Returns the form to store. A script's models are cases of their own, and no part of results."""
        if self.script is None:
            return self
        handed = tuple(one.model_copy(update={"model": None, "inputs": ()}) for one in self.script.handed)
        return self.model_copy(update={"script": self.script.model_copy(update={"handed": handed})})


class Record(NamedTuple):
    """A record holds a run's observations in memory. Results can be judged from it again, with no TVM."""

    builds: dict[str, BuildInfo]
    cases: dict[str, CaseInfo]
    expectations: dict[str, Expectation]
    observations: dict[CellKey, Observation]
    # Planned but not observed: another shard's cells, or those that an interruption cut off.
    pending: frozenset[CellKey] = frozenset()
    # "I/N" for one shard's own record, whose results leave the pending cells out.
    shard: str | None = None
