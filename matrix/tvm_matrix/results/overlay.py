"""Lays a later run over earlier results. Baselines, archives and recorded columns all go by this one rule."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from tvm_matrix.judge.cells import in_order
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import (
    BuildInfo,
    CaseInfo,
    Cell,
    CellKey,
    Observation,
    Outcome,
    Record,
    Report,
    Results,
    strength,
)
from tvm_matrix.results.opening import report_of

Seen = TypeVar("Seen", Observation, Cell)
_CARD = {"gpu", "driver", "cuda_arch", "cuda_compiler"}


class _Layer(NamedTuple, Generic[Seen]):
    builds: Mapping[str, BuildInfo]
    cases: Mapping[str, CaseInfo]
    cells: Mapping[CellKey, Seen]
    outcome: Callable[[CellKey], Outcome]


def overlay(earlier: Record, later: Record, keep_other_installs: bool = False) -> Record:
    """The later record, with what it leaves standing of the earlier one.

    A verdict outranks `compiled` and `not-run`, and otherwise the later cell wins. The cells of a changed
    case go. So do those of a build's earlier install, unless they are kept, or the later run could not run
    them. A cell that stays says where and when it was measured.
    """
    # A case that the later run did not make has not been seen to change.
    unmade = (later.cases.keys() - later.expectations.keys()) & {key.case for key in earlier.observations}
    later = later._replace(
        cases=later.cases | {name: earlier.cases[name] for name in unmade},
        expectations=later.expectations | {name: earlier.expectations[name] for name in unmade},
    )
    below, above = _observed(earlier), _observed(later)
    builds, kept = _standing(below, above, keep_other_installs)
    cases = {key.case for key in kept}
    return Record(
        builds=builds,
        cases={name: case for name, case in earlier.cases.items() if name in cases} | later.cases,
        expectations={name: earlier.expectations[name] for name in cases} | later.expectations,
        observations=_with_earlier_timings(below, above) | kept,
        pending=frozenset(later.pending - kept.keys()),
        shard=later.shard,
    )


def overlay_report(earlier: Report, later: Report, keep_other_installs: bool = False) -> Report:
    """As `overlay`. If either is a bare results.json, the whole has verdicts and no observations."""
    if earlier.record and later.record:
        return report_of(overlay(earlier.record, later.record, keep_other_installs))
    below, above = _judged(earlier.results), _judged(later.results)
    builds, kept = _standing(below, above, keep_other_installs)
    cases = {key.case: below.cases[key.case] for key in kept} | dict(above.cases)
    cells = _with_earlier_timings(below, above) | kept
    return Report(in_order(builds.values(), cases.values(), cells.values()), None)


def _observed(record: Record) -> _Layer[Observation]:
    def outcome(key: CellKey) -> Outcome:
        seen = record.observations[key]
        return _worth(seen, decide(record.cases[key.case], record.expectations[key.case], seen).outcome)

    return _Layer(record.builds, record.cases, record.observations, outcome)


def _judged(results: Results) -> _Layer[Cell]:
    cells = {cell.key: cell for cell in results.cells}
    builds, cases = {build.id: build for build in results.builds}, {case.id: case for case in results.cases}
    return _Layer(builds, cases, cells, lambda key: _worth(cells[key], cells[key].outcome))


def _worth(seen: Observation | Cell, outcome: Outcome) -> Outcome:
    """A cell that an old onnx or numpy kept from running says nothing of TVM, and replaces no verdict."""
    return "not-run" if seen.reason and seen.reason.code == "old-package" else outcome


def _with_earlier_timings(earlier: _Layer[Seen], later: _Layer[Seen]) -> dict[CellKey, Seen]:
    """The later cells. A pass that was not timed keeps the timing of the same case on the same install."""
    cells = dict(later.cells)
    for key, then in earlier.cells.items():
        if not then.timing or key not in cells or cells[key].timing:
            continue
        install = (then.provenance or earlier.builds[key.build]).install
        same = install == later.builds[key.build].install and then.needed == cells[key].needed
        same = same and earlier.cases[key.case].digest == later.cases[key.case].digest
        if same and earlier.outcome(key) == later.outcome(key) == "pass":
            timings = {name: value for name, value in then if name in ("timing", "metrics")}
            cells[key] = cells[key].model_copy(update=timings)
    return cells


def _standing(
    earlier: _Layer[Seen], later: _Layer[Seen], keep_other_installs: bool
) -> tuple[dict[str, BuildInfo], dict[CellKey, Seen]]:
    """The builds of the whole, and the earlier cells that stay."""
    ran = {name: build for name, build in later.builds.items() if build.install or build.version}

    def stays(key: CellKey, seen: Seen) -> bool:
        then, now = earlier.cases[key.case], later.cases.get(key.case)
        if now and now.digest and then.digest and now.digest != then.digest:
            return False
        same_install = key.build not in ran or ran[key.build].install == earlier.builds[key.build].install
        if key not in later.cells:
            return same_install or keep_other_installs
        outcome = later.outcome(key)
        if strength(outcome) == strength("pass") or strength(earlier.outcome(key)) <= strength(outcome):
            return False
        # That the new install compiles it does show that an earlier failure to compile is gone.
        return same_install or outcome != "compiled" or seen.stage not in ("import", "compile")

    kept = {key: seen for key, seen in earlier.cells.items() if stays(key, seen)}
    names = {key.build for key in kept}
    builds = {
        **later.builds,
        **{name: build for name, build in earlier.builds.items() if name in names},
        **ran,
    }
    for name in names & ran.keys():
        if earlier.builds[name].gpu and not ran[name].gpu:
            builds[name] = ran[name].model_copy(update=earlier.builds[name].model_dump(include=_CARD))
        simulated_arch = ran[name].simulated_arch or earlier.builds[name].simulated_arch
        builds[name] = builds[name].model_copy(update={"simulated_arch": simulated_arch})
    for key, seen in kept.items():
        if key.build in ran:
            own = seen.provenance or earlier.builds[key.build].provenance
            kept[key] = seen.model_copy(
                update={"provenance": None if own == ran[key.build].provenance else own}
            )
    return builds, kept
