"""Keeps observations for publishing: whole, sound, and with no path of the machine that made them."""

from collections.abc import Mapping
from pathlib import Path

from matrix.errors import BadInput
from matrix.files import cache_folder
from matrix.judge.outcome import decide
from matrix.model import BuildInfo, Record

COMPRESSION_LEVEL = 12


def archived(archive: Record | None, run: Record) -> Record:
    """The archive with the run's cells added. They replace cells of another install, or of a changed case."""
    archive = archive or Record({}, {}, {}, {})
    builds = _measured(run)
    _check(
        run._replace(
            observations={key: seen for key, seen in run.observations.items() if key.build in builds}
        )
    )
    reinstalled = {
        name
        for name in builds.keys() & archive.builds.keys()
        if builds[name].install != archive.builds[name].install
    }
    changed = {
        name
        for name in run.cases.keys() & archive.cases.keys()
        if run.cases[name].digest != archive.cases[name].digest
    }
    kept = {
        key: seen
        for key, seen in archive.observations.items()
        if key.build not in reinstalled and key.case not in changed
    }
    return Record(
        builds=archive.builds
        | {
            name: build.model_copy(update={"location": None, "recorded": True})
            for name, build in builds.items()
        },
        cases=archive.cases | run.cases,
        expectations=archive.expectations | run.expectations,
        observations=kept | {key: seen for key, seen in run.observations.items() if key.build in builds},
    )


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
