"""These types are what a hunt keeps in its folder: its findings, and how far each search has come."""

from typing import Literal

from pydantic import Field

from tvm_matrix.model.targets import Lane, Target
from tvm_matrix.model.words import Frontend, Frozen, Outcome


class Finding(Frozen):
    """One entry of findings.json. Its paths are relative to that file."""

    model: str
    inputs: str | None = Field(description="Null for a model that has no inputs.")
    outcomes: dict[str, Outcome] = Field(description="By build, oldest first, on this frontend and target.")
    frontend: Frontend
    target: Target
    # The build on which it was found, and what that build said or did.
    build: str
    message: str
    title: str
    operators: tuple[str, ...]
    regression: bool = Field(description="An older upstream release passes, and no known fault explains it.")
    reproducer: str
    report: str = Field(description="Text that could be filed upstream.")
    # The model in ONNX's text syntax.
    listing: str
    # A later failure with any of these keys has the same cause.
    causes: tuple[str, ...]
    seed: int
    case: int

    @property
    def lane(self) -> Lane:
        return Lane(self.frontend, self.target)

    @property
    def outcome(self) -> Outcome:
        return self.outcomes[self.build]


class Tally(Frozen):
    """Counts the cases in which one ingredient was used, by what came of them."""

    tried: int = 0
    new: int = 0
    known: int = 0


class Search(Frozen):
    """A search is one seed on some builds. It goes on from here when the same hunt is started again."""

    # Its rounds are whole up to this many cases.
    total: Tally = Tally()
    # Cases that were not run, because the oracle died of them or could not vouch for them.
    lost: int = 0
    ingredients: dict[str, Tally] = {}

    @property
    def cases(self) -> int:
        return self.total.tried + self.lost


class Searches(Frozen):
    """The content of hunt.json."""

    format: Literal[1]
    searches: dict[str, Search] = {}
