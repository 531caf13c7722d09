"""Adds runs to an archive, which holds only what is whole, sound, and free of the paths of this machine."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.files import cache_folder
from tvm_matrix.model import BuildInfo, Row
from tvm_matrix.results.matrix import Matrix, matrix_from
from tvm_matrix.results.opening import judged, open_matrix
from tvm_matrix.results.overlay import Layer, Overlaid, overlay
from tvm_matrix.store.folder import OBSERVATIONS_FILE, has_archive, has_results, load_observations


def open_archive(folder: Path) -> Matrix:
    """The archive's matrix, which is empty for a new folder."""
    if not has_results(folder):
        return matrix_from({}, ())
    matrix = _with_observations(folder)
    if has_archive(folder) and (folder / OBSERVATIONS_FILE).exists():
        # An earlier release let a run be written into an archive, where it hid the parts.
        return archived(judged(load_observations(folder, only_parts=True)), [matrix], True).matrix
    return matrix


def open_runs(folders: list[Path], keep_other_installs: bool) -> list[Matrix]:
    runs = {folder: _with_observations(folder) for folder in folders}
    if not keep_other_installs:
        _check_same_installs(runs)
    return list(runs.values())


def archived(archive: Matrix, runs: list[Matrix], keep_other_installs: bool = False) -> Overlaid:
    """The archive with each run laid over it in turn."""
    dropped = Counter[str]()
    for run in runs:
        public = {
            name: build.model_copy(update={"location": None, "recorded": True})
            for name, build in _measured(run).items()
        }
        archive, gone = overlay(Layer.of(archive), Layer(public, _publishable_rows(run)), keep_other_installs)
        dropped += gone
    return Overlaid(archive, dropped)


def _with_observations(folder: Path) -> Matrix:
    matrix = open_matrix(folder)
    if not matrix.has_observations:
        raise BadInput(f"{folder} has no {OBSERVATIONS_FILE}, and an archive holds observations.")
    return matrix


def _check_same_installs(runs: Mapping[Path, Matrix]) -> None:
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


def _measured(run: Matrix) -> dict[str, BuildInfo]:
    return {
        name: build for name, build in run.builds.items() if build.status != "not-run" and not build.recorded
    }


def _publishable_rows(run: Matrix) -> Iterator[Row]:
    locations = [Path(build.location or "") for build in run.builds.values()]
    installs = [python.parent.parent for python in locations if python.is_absolute()]
    # /usr and the like name no machine.
    private = [f"{path}/" for path in (Path.home(), cache_folder(), *installs) if len(path.parts) > 2]
    for row in run.rows(_measured(run)):
        if "--cases" in row.case.selector:
            raise BadInput(f"{row.case.id} came from --cases. Only the project's own cases can be archived.")
        if row.case.kind_traits.is_a_test:
            raise BadInput(f"{row.case.id} came from `test`. Only tvm-matrix's own cases can be archived.")
        observed = {column: entry for column, entry in row.entries.items() if not entry.is_pending}
        for column, entry in observed.items():
            name, seen = " ".join((row.case.id, *column)), entry.observation
            if entry.cell and entry.cell.outcome == "broken":
                raise BadInput(f"The cell {name} is broken. Mend that, and run it again.")
            texts = (
                (seen.detail, seen.stdout, seen.stderr, seen.raised.traceback if seen.raised else "")
                if seen
                else ()
            )
            if found := [path for path in private if any(path in text for text in texts)]:
                raise BadInput(f"The log of {name} names {found[0]}, a path of this machine.")
        yield row._replace(entries=observed)
