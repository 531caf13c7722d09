"""A program is all that the probe is told of a case. It is a tagged union, with one class for each kind.

The layers that run, judge and draw a case never ask for its kind. They read the kind's row in `KIND_TRAITS`,
or a property that every program has. The package `programs` holds the code that makes each kind.
"""

import base64
import re
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import Field

from tvm_matrix.model.remedies import Remedy
from tvm_matrix.model.saved_files import SavedContent
from tvm_matrix.model.scripts import Input, Route, Script
from tvm_matrix.model.targets import HOST_TARGET, TARGETS, Target
from tvm_matrix.model.words import FRONTENDS, Frontend, Frozen

ProgramKind: TypeAlias = Literal["onnx", "python", "torch", "script", "saved", "pytest"]
# pytest lists the test files, lists the tests of one file, or runs one test.
PytestStep: TypeAlias = Literal["files", "tests", "run"]
# One of the ONNX importer's own options, away from its default.
ImporterOption: TypeAlias = Literal["keep-params", "given-shapes", "raw-names"]
_NAMES_A_GPU = re.compile("cuda|gpu|nvidia|nvptx", re.IGNORECASE)


class KindTraits(NamedTuple):
    # The set of packages that it needs on top of a build, which is locked as ID+NAME.txt.
    packages: str | None = None
    # It compiles, runs and checks by itself, so it has no expected outputs and what it prints is its own.
    runs_itself: bool = False
    # It tests TVM's ONNX importer, so it speaks for its operators, and onnxruntime can run it too.
    tests_onnx_importer: bool = False
    # It is somebody's code, which `try` runs in a container unless it is told otherwise.
    is_code: bool = False
    # It is one of a project's own tests, so whatever makes it fail is a verdict on that project and build.
    is_a_test: bool = False


KIND_TRAITS: dict[ProgramKind, KindTraits] = {
    "onnx": KindTraits(tests_onnx_importer=True),
    "python": KindTraits(is_code=True),
    "torch": KindTraits(packages="torch", is_code=True),
    "script": KindTraits(runs_itself=True, is_code=True),
    "saved": KindTraits(),
    "pytest": KindTraits(runs_itself=True, is_code=True, is_a_test=True),
}


class Tuning(Frozen):
    trials: int
    plan_size: int


class Weights(Frozen):
    """The file in the store of weights to which a model's external data refers."""

    name: str
    size: int


class _Program(Frozen):
    """A case's digest is taken of the fields that are set, in order. So never reorder or rename one."""

    kind: str
    inputs: tuple[Input, ...] = ()
    # More draws of the inputs, of the same shapes, on which the compiled program runs too.
    further_inputs: tuple[tuple[Input, ...], ...] = ()
    until: Literal["import", "compile"] | None = None  # the last stage, where the rest is of no interest
    remedies: tuple[Remedy, ...] = ()  # set only for a retry

    @property
    def frontends(self) -> tuple[Frontend, ...]:
        return FRONTENDS

    @property
    def targets(self) -> tuple[Target, ...]:
        return TARGETS

    @property
    def is_tuned(self) -> bool:
        return False

    @property
    def stored_weights(self) -> Weights | None:
        return None

    @property
    def added_packages(self) -> tuple[str, ...]:
        """The requirements that a report's script asks for, which no lock holds."""
        return ()

    def source_for(self, frontend: Frontend) -> str:
        """The Python that runs inside the build. It is empty for a program that is data."""
        return ""

    @property
    def further_sources(self) -> tuple[str, ...]:
        """More Python that runs with it, and that may read files which its digest does not cover."""
        return ()


class _Model(_Program):
    model: str  # base64 of an ONNX protobuf
    opsets: dict[str, int] = {}
    tuning: Tuning | None = None
    weights: Weights | None = None
    # The oldest opset at which the model means the same. A build whose onnx is too old gets its newest.
    least_opset: int | None = None

    @property
    def stored_weights(self) -> Weights | None:
        return self.weights


class OnnxProgram(_Model):
    kind: Literal["onnx"]
    importer_option: ImporterOption | None = None

    @property
    def frontends(self) -> tuple[Frontend, ...]:
        return ("relay",) if self.tuning else FRONTENDS

    @property
    def targets(self) -> tuple[Target, ...]:
        return (HOST_TARGET,) if self.tuning else TARGETS

    @property
    def is_tuned(self) -> bool:
        return self.tuning is not None


class SavedProgram(_Model):
    """Writes the model to a file in one of TVM's forms, or reads such a file."""

    kind: Literal["saved"]
    saved: SavedContent

    @property
    def targets(self) -> tuple[Target, ...]:
        return (HOST_TARGET,)


class _Source(_Program):
    sources: dict[Frontend, str]
    # The packages and modules of its case's folder that it imports, in base64 by their paths.
    beside: dict[str, str] = {}

    @property
    def further_sources(self) -> tuple[str, ...]:
        files = (data for name, data in self.beside.items() if name.endswith(".py"))
        return tuple(base64.b64decode(data).decode(errors="replace") for data in files)

    @property
    def frontends(self) -> tuple[Frontend, ...]:
        return tuple(self.sources)

    def source_for(self, frontend: Frontend) -> str:
        return self.sources.get(frontend, "")


class PythonProgram(_Source):
    """Builds a program in Relay or in Relax."""

    kind: Literal["python"]


class TorchProgram(_Source):
    kind: Literal["torch"]
    route: Route
    # Set for a module that came with a report.
    script: Script | None = None

    @property
    def added_packages(self) -> tuple[str, ...]:
        return self.script.packages if self.script else ()


class ScriptProgram(_Source):
    kind: Literal["script"]
    # Set for a reproducer, which reads the weights of a large model.
    weights: Weights | None = None
    # Set for the script of a report, which is watched as it runs.
    script: Script | None = None

    @property
    def targets(self) -> tuple[Target, ...]:
        """All that a target can do for a script is to offer it a device."""
        asks_for_one = any(map(_NAMES_A_GPU.search, self.sources.values()))
        return (HOST_TARGET, "cuda-sim") if asks_for_one else (HOST_TARGET,)

    @property
    def stored_weights(self) -> Weights | None:
        return self.weights

    @property
    def added_packages(self) -> tuple[str, ...]:
        return self.script.packages if self.script else ()


class PytestProgram(_Program):
    kind: Literal["pytest"]
    step: PytestStep
    # What pytest is given, and the id of the one test to run. Both start from the project's root.
    paths: tuple[str, ...]
    test: str = ""
    # A zip archive of the project, which travels as a model's weights do, and places within it.
    files: Weights
    root: str
    import_roots: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    # The test's file and its conftest.py files. The probe has them in the archive.
    sources: tuple[str, ...] = Field((), exclude=True)

    @property
    def stored_weights(self) -> Weights | None:
        return self.files

    @property
    def added_packages(self) -> tuple[str, ...]:
        return self.packages

    @property
    def further_sources(self) -> tuple[str, ...]:
        return ("import pytest", *self.sources)


class UnmadeProgram(_Program):
    """Takes the place of a program that another shard makes. It is enough to plan that shard's cells."""

    kind: Literal["unmade"]
    runs_on: tuple[Target, ...] = TARGETS

    @property
    def targets(self) -> tuple[Target, ...]:
        return self.runs_on


Program: TypeAlias = Annotated[
    OnnxProgram | PythonProgram | TorchProgram | ScriptProgram | SavedProgram | PytestProgram | UnmadeProgram,
    Field(discriminator="kind"),
]
