"""These types hold what goes with the script of a bug report, and what it was seen to do."""

from typing import Literal, TypeAlias

from tvm_matrix.model.words import Frozen, Noise, Value

# How a PyTorch module enters TVM.
Route: TypeAlias = Literal["script", "fx", "export"]
# Every such script may import these.
GIVEN_PACKAGES = ("onnxruntime", "pytest")


class Input(Frozen):
    name: str
    value: Value


class Script(Frozen):
    name: str
    # Base64, by the path from the script's folder.
    files: dict[str, str] = {}
    # Requirements, which go on top of the build.
    packages: tuple[str, ...] = ()
    # Report the models that it hands to TVM.
    lift: bool = False
    # Run it without TVM, for its models alone.
    without_tvm: bool = False
    # For a PyTorch case: the script is run until it captures this module, counted from 0.
    capture: int | None = None


class Handed(Frozen):
    """A model that a script gave to TVM or saved, with one set of inputs."""

    # Equal for equal models with equal inputs.
    key: str
    model: str | None = None  # base64 of an ONNX protobuf
    # The script told the importer the inputs' sizes.
    static: bool = False
    dims: dict[str, int] = {}
    # TVM raised an exception over it.
    raised: bool = False
    route: Route | None = None
    capture: int | None = None
    inputs: tuple[Input, ...] = ()
    # What TVM returned to the script.
    outputs: tuple[Value, ...] | None = None
    reference: tuple[Value, ...] | None = None  # eager PyTorch's outputs
    reference_error: tuple[Noise, ...] = ()


class ScriptRun(Frozen):
    # Assertions that held, and whether one compared numbers within a tolerance.
    checks: int = 0
    has_tolerance: bool = False
    tests: tuple[str, ...] = ()
    skipped_tests: tuple[str, ...] = ()
    # Of the observation's exception: whether the script caught it, and what its own code was doing.
    caught: bool = False
    act: Literal["unpack", "attribute", "raise"] | None = None
    handed: tuple[Handed, ...] = ()
    # Models and inputs past the limits.
    left_out: int = 0
