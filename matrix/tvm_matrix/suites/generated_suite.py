"""A generated suite makes its cases from rules, in the module that its row of `SUITES` names.

That module has two functions, which run in the oracle's helper process and whose results are cached:

- `listed(edition)` gives an `unmade` case for each id, cheaply. A suite without editions is passed None.
- `make(case_id)` returns the whole case.

If the module also has `make_unjudged(case_id, why)`, a crash of the oracle costs one case and not the run.
"""

import contextlib
import importlib
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from tvm_matrix.errors import MatrixError
from tvm_matrix.model import SUITES, TARGETS, Case, CaseInfo, Expectation, Target, UnmadeProgram
from tvm_matrix.onnx_tools.isolated import Isolated, OracleDied
from tvm_matrix.suites.case_cache import cached, remember

# Each call to the helper has a time limit, and an interruption loses only the call that is under way.
_MADE_AT_ONCE = 100


def unmade(case_id: str, targets: tuple[Target, ...] = TARGETS, **info: object) -> Case:
    """Returns enough of a case to plan its cells. `info` holds CaseInfo's fields, such as `frontends`."""
    return Case(
        info=CaseInfo.model_validate({"id": case_id, "suite": case_id.partition("/")[0], **info}),
        expectation=Expectation(),
        program=UnmadeProgram(kind="unmade", runs_on=targets),
    )


class GeneratedSuite(NamedTuple):
    name: str

    @property
    def _editions(self) -> Sequence[str | None]:
        return SUITES[self.name].editions or [None]

    def matching(self, helper: Isolated, needle: str, to_make: Callable[[str], bool] | None) -> list[Case]:
        """Returns at least the cases whose id holds `needle`. Only those are made, if `to_make` agrees."""
        named = [one for one in self._editions if f"/{one}" in needle or f"{one}/" in needle]
        listed = {case.info.id: case for one in named or self._editions for case in self._listed(helper, one)}
        wanted = (name for name in listed if needle in name.casefold())
        return list((listed | self._made(helper, filter(to_make, wanted))).values())

    def with_ids(self, helper: Isolated, ids: Collection[str]) -> list[Case]:
        """Returns the cases that have these ids, less any that cannot be made."""
        cases: list[Case] = []
        for edition in self._editions:
            start = f"{self.name}/{edition}/" if edition else f"{self.name}/"
            with contextlib.suppress(MatrixError):
                if any(name.startswith(start) for name in ids):
                    known = (case.info.id for case in self._listed(helper, edition))
                    cases += self._made(helper, filter(ids.__contains__, known)).values()
        return cases

    def _listed(self, helper: Isolated, edition: str | None) -> list[Case]:
        traits = SUITES[self.name]
        call = f"{traits.made_by}:{'listed_as_quick' if traits.quick_part_of else 'listed'}", edition
        return cached(call) or remember(call, helper.call(*call))

    def _made(self, helper: Isolated, ids: Iterable[str]) -> dict[str, Case]:
        module = SUITES[self.name].made_by
        found = {name: cached((module, name)) or [] for name in ids}
        missing = [name for name, cases in found.items() if not cases]
        for start in range(0, len(missing), _MADE_AT_ONCE):
            batch = missing[start : start + _MADE_AT_ONCE]
            for name, case in zip(batch, _make_all(helper, module, batch), strict=True):
                selector = case.info.selector or ("--suite", case.info.suite, "-k", name)
                found[name] = remember((module, name), [case.with_info(selector=selector)])
        return {name: case for name, (case,) in found.items()}


def _make_all(helper: Isolated, module: str | None, ids: Sequence[str]) -> list[Case]:
    """If the oracle dies, the halves are made apart, until the one case that kills it is found."""
    try:
        return list(helper.call(f"{__name__}:make_each", module, ids))
    except OracleDied as error:
        if len(ids) == 1:
            return [helper.call(f"{__name__}:make_unjudged", module, ids[0], error)]
    middle = len(ids) // 2
    return _make_all(helper, module, ids[:middle]) + _make_all(helper, module, ids[middle:])


def make_each(module: str, ids: Sequence[str]) -> list[Case]:
    return list(map(importlib.import_module(module).make, ids))


def make_unjudged(module: str, case_id: str, error: OracleDied) -> Case:
    maker: Callable[[str, str], Case] | None = getattr(importlib.import_module(module), "make_unjudged", None)
    if maker is None:
        raise OracleDied(f"{case_id}: {error}")
    return maker(case_id, f"When it was made, {error}.")
