"""These types are the schema of case.toml."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from tvm_matrix.model import FRONTENDS, Facts, Frontend, Pattern, Stage
from tvm_matrix.typed_toml import Table

CASE_FILE = "case.toml"


class InputTable(Table):
    dtype: str | None = None
    shape: tuple[NonNegativeInt, ...] | None = None
    data: Any = None
    low: int | float | None = None
    high: int | float | None = None
    file: Path | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        ranged = self.low is not None or self.high is not None
        if sum((self.data is not None, self.file is not None, ranged)) > 1:
            raise ValueError("give only one of data, file, and low with high")
        return self


class SymptomTable(Table):
    outcome: Literal["wrong", "error", "unsupported", "crash", "timeout"]
    stage: Stage | None = None
    pattern: Pattern | None = None
    frontend: Frontend | None = None


class FrontendFactsTable(Table):
    op: str | None = None
    names: tuple[str, ...] = ()
    values: tuple[str | int, ...] = ()
    line: PositiveInt | None = None


class FactsTable(FrontendFactsTable):
    relay: FrontendFactsTable = FrontendFactsTable()
    relax: FrontendFactsTable = FrontendFactsTable()

    def by_frontend(self) -> dict[Frontend, Facts]:
        shared = self.model_dump(exclude={"relay", "relax"})
        merged = {name: shared | getattr(self, name).model_dump(exclude_unset=True) for name in FRONTENDS}
        return {
            name: Facts(**facts | {"values": tuple(map(str, facts["values"]))})
            for name, facts in merged.items()
        }


class TuneTable(Table):
    trials: PositiveInt
    plan_size: PositiveInt

    @model_validator(mode="after")
    def _reaches_the_cost_model(self) -> Self:
        if self.trials <= self.plan_size:
            raise ValueError("trials must exceed plan_size, or the cost model is never used")
        return self


class DownloadTable(Table):
    repo: str
    file: str
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]


class CaseFile(Table):
    title: Annotated[str, Field(min_length=1)]
    report: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    tags: tuple[str, ...] = ()
    expect: Literal["match", "reject"] = "match"
    reason: Pattern | None = None
    frontends: Annotated[tuple[Frontend, ...], Field(min_length=1)] | None = None
    operators: tuple[str, ...] | None = None
    rtol: Annotated[NonNegativeFloat, Field(allow_inf_nan=False)] = 1e-4
    atol: Annotated[NonNegativeFloat, Field(allow_inf_nan=False)] = 1e-5
    allow_noise: bool = False
    timeout: Annotated[PositiveFloat, Field(allow_inf_nan=False)] | None = None
    dims: dict[str, NonNegativeInt] = {}
    static: bool = False
    inputs: dict[str, InputTable] = {}
    symptom: SymptomTable | None = None
    facts: FactsTable | None = None
    tune: TuneTable | None = None
    download: DownloadTable | None = None

    @property
    def follows_noise(self) -> bool:
        """A tolerance that is given holds as it stands, unless the case says otherwise."""
        return self.allow_noise or self.model_fields_set.isdisjoint({"rtol", "atol"})

    @model_validator(mode="after")
    def _reason_needs_reject(self) -> Self:
        if self.reason is not None and self.expect != "reject":
            raise ValueError('reason is only for expect = "reject"')
        return self
