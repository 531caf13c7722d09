"""A case is a program, with what should come of it."""

from __future__ import annotations

import re
from typing import Literal

from pydantic import Field

from tvm_matrix.model.grid_points import GridPoint
from tvm_matrix.model.programs import KIND_TRAITS, KindTraits, Program, ProgramKind, UnmadeProgram
from tvm_matrix.model.saved_files import SavedFile
from tvm_matrix.model.suites import SuiteTraits, traits_of_suite
from tvm_matrix.model.words import FRONTENDS, Frontend, Frozen, Noise, Pattern, Stage, Tensor, Value

# The time limit of a case that gives none.
DEFAULT_SECONDS = 60.0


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
    listing: dict[str, str] = Field(
        {}, description="The start of the program, under `onnx` or each frontend, and of its `inputs`."
    )
    saved: SavedFile | None = None

    @property
    def kind_traits(self) -> KindTraits:
        return KIND_TRAITS[self.kind]

    @property
    def suite_traits(self) -> SuiteTraits:
        return traits_of_suite(self.suite)

    @property
    def family(self) -> str:
        """The name that it shares with the other forms of the same test, such as its other editions."""
        found = re.fullmatch(self.suite_traits.family, self.id)
        return found["family"] if found else self.id

    @property
    def expansion_of(self) -> str | None:
        """The id of the test whose operator this case spells out in simpler ones."""
        found = re.fullmatch(self.suite_traits.family, self.id)
        return self.id[: found.end("family")] if found and found.groupdict().get("expansion") else None

    @property
    def grid_point(self) -> GridPoint | None:
        """Says what a case of a grid varies. Any other case has None."""
        return GridPoint.of(self.id) if self.suite_traits.is_grid else None

    @property
    def onnx_operators(self) -> tuple[str, ...]:
        """The operators that this case puts through TVM's ONNX importer, and so may speak for.

        Another kind of program may list ONNX's names too, but only so that a search finds it.
        """
        return self.operators if self.kind_traits.tests_onnx_importer else ()

    @property
    def sole_operator(self) -> str | None:
        """The case's operator, if it has only one. A larger model's failure is no one operator's."""
        operators = [name for name in self.onnx_operators if name != "Constant"] or self.onnx_operators
        return operators[0] if len(operators) == 1 and not self.invalid else None


class UndefinedPlaces(Frozen):
    """The places of one output whose values ONNX does not define."""

    output: int
    # True at those places. None if not even the output's shape is defined.
    mask: Tensor | None = None


class Reading(Frozen):
    """What one oracle says that a model returns."""

    outputs: tuple[Value, ...]
    undefined: tuple[UndefinedPlaces, ...] = ()


class Draw(Reading):
    """What one set of inputs should give."""

    noise: tuple[Noise, ...] | None = None
    # Where oracles disagree and the specification does not settle it, an output may match one of these.
    others: tuple[Reading, ...] = ()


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
    # The inputs may be invalid, or lead to an undefined index, so a failing run says nothing about TVM.
    doubtful_inputs: bool = False
    # For a script: what the models that it hands to TVM should return, by their keys.
    handed: dict[str, Expectation] = {}
    # The keys of those that are invalid.
    invalid_handed: tuple[str, ...] = ()
    # No tolerance was given, so `atol` follows the size of each output, and `noise` is allowed on top.
    scaled: bool = False
    noise: tuple[Noise, ...] | None = None
    # For the program's `further_inputs`.
    further: tuple[Draw, ...] = ()
    # These two go with `outputs`, as they do in a `Draw`.
    undefined: tuple[UndefinedPlaces, ...] = ()
    others: tuple[Reading, ...] = ()
    # The program computes something undefined that TVM may refuse, such as an integer division by zero.
    may_refuse: bool = False
    # Why ONNX does not settle the values. Other values are then marked, and counted apart from wrong ones.
    unspecified: str | None = None

    @property
    def draws(self) -> tuple[Draw, ...]:
        """These are the first draw and the further ones. There are none if no outputs are expected."""
        if self.outputs is None:
            return ()
        first = Draw(outputs=self.outputs, noise=self.noise, undefined=self.undefined, others=self.others)
        return (first, *self.further)

    def with_draws(self, first: Draw, *further: Draw) -> Expectation:
        return self.model_copy(update={**dict(first), "further": further})


class Case(Frozen):
    info: CaseInfo
    expectation: Expectation
    program: Program
    timeout: float | None = None

    def with_info(self, **fields: object) -> Case:
        return self.model_copy(update={"info": self.info.model_copy(update=fields)})

    def expecting(self, **fields: object) -> Case:
        return self.model_copy(update={"expectation": self.expectation.model_copy(update=fields)})

    @property
    def extra(self) -> str | None:
        """The locked set of packages that it needs on top of a build."""
        return "torch" if "torch" in self.program.added_packages else self.info.kind_traits.packages

    @property
    def may_share_a_child(self) -> bool:
        """Whether it is one of our own small, valid cases, which leave no trace in a process."""
        info, program = self.info, self.program
        small = not (program.is_tuned or program.stored_weights)
        ours = info.selector[:1] == ("--suite",)
        return ours and small and not info.invalid and info.kind in info.suite_traits.shares_child

    @property
    def is_made(self) -> bool:
        """A case that was only listed has no digest, and its expectation says nothing."""
        return not isinstance(self.program, UnmadeProgram)
