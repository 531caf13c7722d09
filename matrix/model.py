"""The project's words, as frozen types."""

from __future__ import annotations

import re
from typing import Annotated, Literal, NamedTuple, TypeAlias, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt
from typing_extensions import TypeAliasType

FORMAT = 1

Frontend: TypeAlias = Literal["relay", "relax"]
Target: TypeAlias = Literal["cpu", "cuda"]
Stage: TypeAlias = Literal["import", "tune", "compile", "run", "compare"]
Outcome: TypeAlias = Literal[
    "pass", "wrong", "error", "unsupported", "crash", "timeout", "compiled", "n/a", "not-run", "broken"
]
ProgramKind: TypeAlias = Literal["onnx", "python", "torch", "script"]

FRONTENDS: tuple[Frontend, ...] = get_args(Frontend)
TARGETS: tuple[Target, ...] = get_args(Target)
STAGES: tuple[Stage, ...] = get_args(Stage)
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
FAILURES: frozenset[Outcome] = frozenset({"wrong", "error", "unsupported", "crash", "timeout"})
# The only outcomes that belong in the denominator of a pass rate.
VERDICTS: frozenset[Outcome] = FAILURES | {"pass"}

BUILD_ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$"
BuildId: TypeAlias = Annotated[str, Field(pattern=BUILD_ID_PATTERN)]


def _check_pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a valid regular expression: {error}") from None
    return text


Pattern: TypeAlias = Annotated[str, AfterValidator(_check_pattern)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Tensor(Frozen):
    """An array. `data` is base64 of its C-order bytes, or of a JSON list for strings."""

    dtype: str
    shape: tuple[NonNegativeInt, ...]
    data: str


# A tensor, an ONNX sequence, or an empty ONNX optional.
Value = TypeAliasType("Value", "Tensor | tuple[Value, ...] | None")


# Cases


class Facts(Frozen):
    """What a good message would mention. A value may give alternatives, as in "24|4, 6"."""

    op: str | None = None
    names: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    line: int | None = None


class NodeFacts(Frozen):
    """One ONNX node, from which facts are derived for a case that declares none."""

    op: str
    names: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


class Symptom(Frozen):
    """How a report said that the case fails. Fields that are left out match anything."""

    outcome: Literal["wrong", "error", "unsupported", "crash", "timeout"]
    stage: Stage | None = None
    pattern: Pattern | None = None
    frontend: Frontend | None = None


class CaseInfo(Frozen):
    id: str
    suite: str
    report: str | None = None
    title: str = ""
    tags: tuple[str, ...] = ()
    operators: tuple[str, ...] = ()
    frontends: tuple[Frontend, ...] = FRONTENDS
    kind: ProgramKind = "onnx"
    invalid: bool = Field(False, description="TVM should refuse the program.")
    edition: str | None = Field(None, description="The onnx release of a conformance case.")
    symptom: Symptom | None = None
    note: str | None = Field(None, description="A doubt about the expectation, such as oracles that differ.")
    digest: str = Field("", description="Changes when the program or its inputs change.")
    selector: tuple[str, ...] = Field((), description="The tvm-matrix arguments that run this case.")


class Expectation(Frozen):
    """What should happen. With no `outputs`, a valid program brings its own reference or need only end."""

    outputs: tuple[Value, ...] | None = None
    rtol: float = 1e-4
    atol: float = 1e-5
    reason: Pattern | None = None
    facts: dict[Frontend, Facts] = {}
    nodes: tuple[NodeFacts, ...] = ()
    # Why no output can be judged, for a valid program that has no oracle.
    no_oracle: str | None = None
    # With no_oracle: the inputs may be invalid, so a failing run says nothing about TVM.
    doubtful_inputs: bool = False


class Input(Frozen):
    name: str
    value: Value


class Tuning(Frozen):
    trials: int
    plan_size: int


class Program(Frozen):
    """All that the probe is told of a case."""

    kind: ProgramKind
    inputs: tuple[Input, ...] = ()
    model: str | None = None  # base64 of an ONNX protobuf
    opsets: dict[str, int] = {}
    sources: dict[Frontend, str] = {}
    route: Literal["script", "fx", "export"] | None = None  # how a PyTorch module enters TVM
    tuning: Tuning | None = None


class Case(Frozen):
    info: CaseInfo
    expectation: Expectation
    program: Program
    timeout: float | None = None

    @property
    def targets(self) -> tuple[Target, ...]:
        return ("cpu",) if self.program.tuning or self.program.kind == "script" else TARGETS


# Builds


class Caveat(Frozen):
    """A known fault of one build. It marks failing cells that match every field given."""

    text: str
    frontend: Frontend | None = None
    outcomes: tuple[Outcome, ...] = ()
    operators: tuple[str, ...] = ()
    pattern: Pattern | None = None


class BuildInfo(Frozen):
    id: BuildId
    version: str | None = None
    backend: str | None = None
    release: str | None = Field(None, description="The upstream release that this is, or derives from.")
    kind: Literal["official", "third-party", "user"] = "user"
    origin: str = ""
    status: Literal["ready", "not-run", "broken"] = "ready"
    detail: str = Field("", description="Why the build is not ready, and what to do.")
    frontends: tuple[Frontend, ...] = ()
    commit: str | None = None
    llvm: str | None = None
    python: str | None = None
    numpy: str | None = None
    onnx: str | None = None
    torch: str | None = None
    pipeline: dict[Frontend, str] = {}
    optimisation: str | None = None
    patched: bool | None = None
    gpu: str | None = None
    driver: str | None = None
    cuda_arch: str | None = None
    caveats: tuple[Caveat, ...] = ()
    install: str | None = Field(None, description="Identifies the very install, by its content.")
    location: str | None = Field(None, description="The interpreter of an attached install, or the image.")
    isolation: str | None = Field(None, description="How cases were kept off the network.")
    measured: str | None = Field(None, description="The date of the run.")
    recorded: bool = Field(False, description="Taken from published results, not run here.")


# Observations


class CellKey(NamedTuple):
    case: str
    build: str
    frontend: Frontend
    target: Target


class Raised(Frozen):
    type: str
    text: str
    traceback: str = ""
    # Whose code raised: TVM or something that it called, the case's own, or the probe's.
    origin: Literal["tvm", "case", "probe"] = "tvm"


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
    reference: tuple[Value, ...] | None = None  # eager PyTorch's outputs
    raised: Raised | None = None
    stdout: str = ""
    stderr: str = ""
    signal: str | None = None  # a name, such as SIGSEGV
    exit_code: int | None = None
    seconds: dict[Stage, float] = {}
    cubin_bytes: int | None = None
    flaky: bool = False  # a repeat ended differently


class Record(NamedTuple):
    """All that a run stores. Results can be judged from it again, with no TVM."""

    builds: dict[str, BuildInfo]
    cases: dict[str, CaseInfo]
    expectations: dict[str, Expectation]
    observations: dict[CellKey, Observation]
    # Planned but not observed: another shard's cells, or those that an interruption cut off.
    pending: frozenset[CellKey] = frozenset()
    # "I/N" for one shard's own record, whose results leave the pending cells out.
    shard: str | None = None


# Verdicts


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
    flaky: bool = False
    cubin_bytes: int | None = None
    seconds: dict[Stage, float] = {}

    @property
    def key(self) -> CellKey:
        return CellKey(self.case, self.build, self.frontend, self.target)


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


class Report(NamedTuple):
    """Verdicts, with the observations behind them where those are at hand."""

    results: Results
    record: Record | None
