"""Keeps observations for publishing: whole, sound, and with no path of the machine that made them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.files import cache_folder
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import BuildInfo, Record
from tvm_matrix.results.overlay import overlay
from tvm_matrix.store import archive_files
from tvm_matrix.store.folder import (
    RECORD_FILE,
    has_archive,
    has_record,
    has_results,
    read_record,
    write_archive,
)
from tvm_matrix.store.replacing_results import extending_results


class Archived(NamedTuple):
    record: Record
    # How many cells of each build it no longer has.
    dropped: Counter[str]
    size: int


def add_to_archive(into: Path, folders: Sequence[Path], keep_other_installs: bool = False) -> Archived:
    runs = {folder: read_record(folder) for folder in folders}
    if not keep_other_installs:
        check_same_installs(runs)
    if has_results(into) and not has_record(into):
        raise BadInput(f"--into: {into} has a results.json and no observations. Give another folder.")
    with extending_results(into, "archive") as folder:
        record = read_record(into) if has_record(into) else Record({}, {}, {}, {})
        if has_archive(into) and (into / RECORD_FILE).exists():
            # An earlier release let a run be written into an archive, where it hid the parts.
            record = archived(archive_files.read(into, None), record, keep_other_installs=True)
        before = set(record.observations)
        for run in runs.values():
            record = archived(record, run, keep_other_installs)
        size = write_archive(folder, record)
    return Archived(record, Counter(key.build for key in before - record.observations.keys()), size)


def archived(archive: Record | None, run: Record, keep_other_installs: bool = False) -> Record:
    """The archive with the run laid over it."""
    builds = _measured(run)
    own = {key: seen for key, seen in run.observations.items() if key.build in builds}
    _check(run._replace(observations=own))
    public = {
        name: build.model_copy(update={"location": None, "recorded": True}) for name, build in builds.items()
    }
    later = Record(public, run.cases, run.expectations, own)
    return overlay(archive or Record({}, {}, {}, {}), later, keep_other_installs)


def check_same_installs(runs: Mapping[Path, Record]) -> None:
    """Of two runs on different installs of a build, the later would silently replace the earlier."""
    first: dict[str, tuple[Path, BuildInfo]] = {}
    for folder, run in runs.items():
        for name, build in _measured(run).items():
            other_folder, other = first.setdefault(name, (folder, build))
            if other.install != build.install:
                raise BadInput(
                    f"{other_folder} and {folder} ran on different installs of {name}: TVM, a package or a "
                    "system library changed between them. Run the older again, or leave it out."
                )


def _measured(run: Record) -> dict[str, BuildInfo]:
    return {
        name: build for name, build in run.builds.items() if build.status != "not-run" and not build.recorded
    }


def _check(run: Record) -> None:
    if own := [case.id for case in run.cases.values() if "--cases" in case.selector]:
        raise BadInput(f"{own[0]} came from --cases. Only the project's own cases can be archived.")
    locations = [Path(build.location or "") for build in run.builds.values()]
    installs = [python.parent.parent for python in locations if python.is_absolute()]
    # /usr and the like name no machine.
    private = [f"{path}/" for path in (Path.home(), cache_folder(), *installs) if len(path.parts) > 2]
    for key, seen in run.observations.items():
        if decide(run.cases[key.case], run.expectations[key.case], seen).outcome == "broken":
            raise BadInput(f"The cell {' '.join(key)} is broken. Mend that, and run it again.")
        texts = (seen.detail, seen.stdout, seen.stderr, seen.raised.traceback if seen.raised else "")
        if found := [path for path in private if any(path in text for text in texts)]:
            raise BadInput(f"The log of {' '.join(key)} names {found[0]}, a path of this machine.")
