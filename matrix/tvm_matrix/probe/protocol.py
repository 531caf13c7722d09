"""The host and the probe exchange these messages. A test holds their fields equal to the host's types."""

from __future__ import annotations

from typing import Any, Mapping

from .typing37 import TypedDict

PROTOCOL = 1


class Input(TypedDict):
    name: str
    value: Any


class Tuning(TypedDict):
    trials: int
    plan_size: int


class Script(TypedDict):
    name: str
    files: dict[str, str]
    packages: list[str]
    lift: bool
    without_tvm: bool
    capture: int | None


class SavedContent(TypedDict):
    form: str
    name: str
    frontend: str | None
    content: str | None


class Weights(TypedDict):
    name: str
    size: int


class Program(TypedDict):
    """Every kind has these fields. An importer takes a program as the type that `PROGRAMS` names."""

    kind: str
    inputs: list[Input]
    further_inputs: list[list[Input]]
    until: str | None
    remedies: list[str]


class ModelProgram(Program):
    model: str
    opsets: dict[str, int]
    tuning: Tuning | None
    weights: Weights | None
    least_opset: int | None


class OnnxProgram(ModelProgram):
    importer_option: str | None


class SavedProgram(ModelProgram):
    saved: SavedContent


class PythonProgram(Program):
    sources: dict[str, str]
    beside: dict[str, str]


class TorchProgram(PythonProgram):
    route: str
    script: Script | None


class ScriptProgram(PythonProgram):
    weights: Weights | None
    script: Script | None


class PytestProgram(Program):
    step: str
    paths: list[str]
    test: str
    files: Weights
    root: str
    import_roots: list[str]
    packages: list[str]


PROGRAMS: dict[str, type] = {
    "onnx": OnnxProgram,
    "python": PythonProgram,
    "torch": TorchProgram,
    "script": ScriptProgram,
    "saved": SavedProgram,
    "pytest": PytestProgram,
}


class Limits(TypedDict):
    seconds: float
    memory_bytes: int


class Timed(TypedDict):
    cpu: str
    threads: int
    pipeline: str


class Request(TypedDict):
    program: Program
    frontend: str
    target: str
    limits: Limits
    cuda_arch: str
    warm: bool
    shared: bool
    timed: Timed | None


class CudaSupport(TypedDict):
    gpu: str | None
    gpu_arch: str | None
    driver: str | None
    gpu_unusable: str | None
    cuda_missing: str | None
    cuda_compiler: str | None
    simulator_loaded: bool


class Installation(CudaSupport):
    version: str
    commit: str | None
    llvm: str | None
    python: str
    numpy: str
    onnx: str
    libc: str | None
    packages: dict[str, str]
    frontends: list[str]
    pipeline: dict[str, str]
    network: str
    fingerprint: str
    has_compiler: bool


class Job(Request):
    """A job is a request, with what the probe knows of where it runs."""

    installation: Installation


class Raised(TypedDict):
    type: str
    text: str
    traceback: str
    origin: str


class Reason(TypedDict, total=False):
    code: str
    limit: float
    name: str
    keyword: str


class Simulation(TypedDict, total=False):
    launches: int
    instructions: int
    cpu_seconds: float
    running: str | None
    findings: list[dict[str, str]]
    nudged: list[list[Any]]


class Handed(TypedDict, total=False):
    key: str
    model: str
    static: bool
    dims: dict[str, int]
    raised: bool
    route: str
    capture: int
    inputs: list[Input]
    outputs: list[Any]
    reference: list[Any]
    reference_error: list[dict[str, float]]


class ScriptRun(TypedDict):
    checks: int
    has_tolerance: bool
    tests: list[str]
    skipped_tests: list[str]
    caught: bool
    act: str | None
    handed: list[Handed]
    left_out: int


class Observation(TypedDict, total=False):
    ending: str
    stage: str | None
    detail: str
    reason: Reason | None
    outputs: list[Any]
    reference: list[Any]
    reference_error: list[dict[str, float]]
    further: list[list[Any]]
    draw: int
    raised: Raised
    stdout: str
    stderr: str
    signal: str
    exit_code: int
    seconds: dict[str, float]
    cubin_bytes: int
    timing: dict[str, Any]
    items: dict[str, str]
    in_reference: bool
    untried: list[str]
    simulation: Simulation
    script: ScriptRun


class Listing(TypedDict):
    sources: str
    entries: dict[str, list[Any]]
    registered: dict[str, list[str]]


class Reply(TypedDict, total=False):
    protocol: int
    failure: str
    lacks_driver: bool
    installation: Installation
    observation: Observation
    listing: Listing
    has_weights: bool


class BadMessage(Exception):
    """The host and the probe disagree on the protocol."""


def check_request(request: Request) -> None:
    _check_fields(request, Request)
    _check_fields(request["limits"], Limits)
    program = request["program"]
    if program.get("kind") not in PROGRAMS:
        raise BadMessage(f"Program has an unknown kind: {program.get('kind')}.")
    _check_fields(program, PROGRAMS[program["kind"]])
    for entry in program["inputs"]:
        _check_fields(entry, Input)


def _check_fields(message: Mapping[str, object], kind: type) -> None:
    # On Python 3.7, a class has only the annotations that it adds to those of its bases.
    known = {name for base in kind.__mro__ for name in getattr(base, "__annotations__", ())}
    for problem, names in (("unknown", message.keys() - known), ("missing", known - message.keys())):
        if names:
            raise BadMessage(f"{kind.__name__} has {problem} fields: {', '.join(sorted(names))}.")
