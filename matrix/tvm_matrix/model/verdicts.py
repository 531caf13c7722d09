"""These types hold what the judge made of the observations."""

from __future__ import annotations

from typing import Annotated, Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from tvm_matrix.model import older_files
from tvm_matrix.model.builds import BuildInfo, Provenance
from tvm_matrix.model.cases import CaseInfo
from tvm_matrix.model.observations import CellKey
from tvm_matrix.model.reasons import Reason, ReasonCode
from tvm_matrix.model.remedies import Remedy
from tvm_matrix.model.targets import Lane, Target
from tvm_matrix.model.timings import Metrics, Timing
from tvm_matrix.model.withdrawn_caveats import is_withdrawn
from tvm_matrix.model.words import Frontend, Frozen, Outcome, Stage


class Criterion(Frozen):
    name: Literal["kind", "operator", "values", "place", "deliberate", "readable"]
    met: bool | None = Field(description="Null where the criterion does not apply.")
    evidence: str = Field(description="The text that met it, or what is missing.")


class Mismatch(Frozen):
    """Where an output first differs from the expected one."""

    output: int
    summary: str
    expected: str
    actual: str
    aspect: str = Field(
        default_factory=older_files.aspect_of_mismatch,
        description="rounding, values, shape, dtype, structure, count for a missing or extra output, or "
        "unspecified for values that ONNX does not settle.",
    )
    largest_error: float | None = Field(None, description="Null where it is not a finite number.")
    draw: int = Field(0, description="Which draw of the inputs showed it, counted from 0.")


class Cell(Frozen):
    case: str
    build: str
    frontend: Frontend
    target: Target
    outcome: Outcome
    stage: Stage | None = None
    grade: Annotated[int, Field(ge=0, le=4)] | None = None
    message: str = Field("", description="The essential line, or why there is no verdict.")
    criteria: tuple[Criterion, ...] = ()
    credit: Literal["tvm", "onnx"] | None = Field(None, description="Who wrote the graded message.")
    signature: str | None = Field(None, description="Equal for failures with the same cause.")
    mismatch: Mismatch | None = None
    symptom: bool | None = Field(None, description="Whether a failure is the one that was reported.")
    caveat: str | None = Field(None, description="A known fault of the build explains the failure.")
    note: str | None = None
    needed: tuple[Remedy, ...] = Field((), description="It failed at first, and worked with these.")
    flaky: bool = False
    cubin_bytes: int | None = None
    seconds: dict[Stage, float] = {}
    reason: Reason | None = Field(default_factory=older_files.reason_of_cell)
    provenance: Provenance | None = Field(None, description="Set for a cell that an earlier run measured.")
    metrics: Metrics | None = Field(None, description="With --time: the medians of the default pipeline.")
    timing: Timing | None = None

    @field_validator("caveat")
    @classmethod
    def _unless_withdrawn(cls, caveat: str | None, info: ValidationInfo) -> str | None:
        return None if caveat and is_withdrawn(caveat, info.data.get("build")) else caveat

    def has_reason(self, code: ReasonCode) -> bool:
        return self.reason is not None and self.reason.code == code

    @property
    def has_a_message(self) -> bool:
        """Whether it is a failure that TVM put into words, unlike a wrong result, a crash or a hang."""
        return self.outcome in ("error", "unsupported")

    @property
    def is_unspecified(self) -> bool:
        """Whether it differs from the oracles only where ONNX does not settle the values."""
        return self.mismatch is not None and self.mismatch.aspect == "unspecified"

    @property
    def lane(self) -> Lane:
        return Lane(self.frontend, self.target)

    @property
    def key(self) -> CellKey:
        return CellKey(self.case, self.build, self.frontend, self.target)

    @property
    def brief(self) -> Brief:
        return Brief(
            self.outcome,
            self.grade,
            timed=self.timing is not None,
            earlier=self.provenance is not None,
            symptom=bool(self.symptom),
            old_package=self.has_reason("old-package"),
            ran=self.stage in ("run", "compare"),
            unspecified=self.is_unspecified,
        )


class Brief(NamedTuple):
    """A brief holds only what is needed to count a cell, and to see that it has not changed."""

    outcome: Outcome
    grade: int | None
    timed: bool
    # An earlier run than the build's own measured it.
    earlier: bool
    # It shows the symptom of its case's report.
    symptom: bool
    # The build's onnx or numpy is too old for the case.
    old_package: bool
    # It got as far as running the compiled program.
    ran: bool
    # It differs from the oracles only where ONNX does not settle the values.
    unspecified: bool = False


class Results(Frozen):
    """The content of results.json. Builds stand oldest release first."""

    format: Literal[1]
    builds: tuple[BuildInfo, ...]
    cases: tuple[CaseInfo, ...]
    cells: tuple[Cell, ...]
    shard: str | None = None
    pending: int = Field(0, description="Cells that are not-run because a shard was lost or cut off.")
    judge: str | None = Field(None, description="Identifies the rules that gave these verdicts.")
    observations: str | None = Field(None, description="Identifies the observations that were judged.")
