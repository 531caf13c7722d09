"""The published observations that ship with the package, as columns beside fresh ones."""

from collections.abc import Sequence

from tvm_matrix.catalog.builds import canonical_id
from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.files import CHECKOUT, PACKAGE
from tvm_matrix.model import BuildInfo, Record, Report
from tvm_matrix.results.opening import report_of
from tvm_matrix.results.overlay import overlay, overlay_report
from tvm_matrix.store.folder import has_record, read_builds, read_record
from tvm_matrix.suites.select import select_cases

_IN_WHEEL = PACKAGE / "data" / "published"
PUBLISHED = _IN_WHEEL if _IN_WHEEL.is_dir() else CHECKOUT / "reports" / "published"


def recorded_builds() -> dict[str, BuildInfo]:
    return dict(read_builds(PUBLISHED)) if has_record(PUBLISHED) else {}


def recorded_ids() -> list[str]:
    return list(recorded_builds())


def choose_recorded(terms: Sequence[str]) -> list[str]:
    """The recorded builds that ids, or `all`, name."""
    known = recorded_ids() if terms else []
    if "all" in map(str.lower, terms):
        return known
    names = [canonical_id(term) for term in terms]
    for name in names:
        if name not in known:
            raise BadInput(f"There are no recorded results for '{name}'. {suggest(name, known)}")
    return names


def with_recorded(record: Record | None, ids: Sequence[str] | None = None) -> Record:
    """Add the recorded columns of `ids`, or of every build that the record has not measured itself.

    Only cases that still stand as they were recorded are added: those of `record`, or with no record,
    today's cases. Today's expectations judge them.
    """
    measured = (
        {name for name, build in record.builds.items() if build.status != "not-run"} if record else set()
    )
    wanted = set(recorded_ids() if ids is None else choose_recorded(ids)) - measured
    if not wanted:
        return record or Record({}, {}, {}, {})
    published = read_record(PUBLISHED, wanted)
    return _beside(record or _todays_cases(published), published)


def _beside(base: Record, published: Record) -> Record:
    wanted = published.builds
    lanes = {key.lane for key in base.observations}
    shown = {
        key: seen
        for key, seen in published.observations.items()
        if key.case in base.expectations and (not lanes or key.lane in lanes)
    }
    builds = {name: build.model_copy(update={"recorded": True}) for name, build in published.builds.items()}
    # What the record has of these builds only says that they could not be had.
    own = base._replace(
        builds=base.builds | builds,
        observations={key: seen for key, seen in base.observations.items() if key.build not in wanted},
        pending=frozenset(key for key in base.pending if key.build not in wanted),
    )
    return overlay(published._replace(builds=builds, observations=shown), own)


def over_recorded(report: Report, ids: Sequence[str]) -> Report:
    """All that is published of these builds, with the report's own cells of them in place of the same."""
    fresh = {build.id for build in report.results.builds if build.id in ids and build.status != "not-run"}
    if not fresh:
        return report_of(with_recorded(None, ids))
    own, published = report.record, read_record(PUBLISHED, set(ids))
    today = _todays_cases(published)
    if own:
        today = today._replace(
            cases=today.cases | own.cases, expectations=today.expectations | own.expectations
        )
    recorded = _beside(today, published)
    if own is None:
        builds = tuple(build for build in report.results.builds if build.id in fresh)
        cells = tuple(cell for cell in report.results.cells if cell.build in fresh)
        bare = Report(report.results.model_copy(update={"builds": builds, "cells": cells}), None)
        return overlay_report(report_of(recorded), bare, keep_other_installs=True)
    own = own._replace(
        builds={name: own.builds[name] for name in fresh},
        observations={key: seen for key, seen in own.observations.items() if key.build in fresh},
        pending=frozenset(key for key in own.pending if key.build in fresh),
    )
    return report_of(overlay(recorded, own, keep_other_installs=True))


def _todays_cases(published: Record) -> Record:
    # These take long to freeze, or are made by a run, so they stand as recorded.
    pinned = [name for name, case in published.cases.items() if case.suite_traits.stands_as_recorded]
    cases = select_cases()
    return Record(
        builds={},
        cases={name: published.cases[name] for name in pinned} | {case.info.id: case.info for case in cases},
        expectations={name: published.expectations[name] for name in pinned}
        | {case.info.id: case.expectation for case in cases},
        observations={},
    )
