"""This module chooses the columns on which a hunt runs its new cases."""

from collections.abc import Sequence

from tvm_matrix.catalog.builds import release_order
from tvm_matrix.errors import BadInput, Broken
from tvm_matrix.model import TARGET_INFO, ColumnKey, Frontend, Target
from tvm_matrix.runner.plan import plan
from tvm_matrix.runner.progress import Progress
from tvm_matrix.suites.select import canaries
from tvm_matrix.triage.search.bench import Bench


def searched_columns(
    bench: Bench,
    builds: Sequence[str],
    frontends: Sequence[Frontend],
    targets: Sequence[Target],
    progress: Progress,
) -> list[ColumnKey]:
    """Returns the newest build that works on each lane, since a regression shows on the newer side."""
    trials = bench.run(plan(canaries()[:1], builds, frontends, targets))
    trials.sort(key=lambda trial: release_order(trial.build))
    working = {trial.cell.lane: trial.cell for trial in trials if trial.cell.outcome == "pass"}
    if not working:
        # Without a card, `cuda` can still show what does not compile.
        working = {trial.cell.lane: trial.cell for trial in trials if trial.cell.outcome == "compiled"}
    if not working:
        cell = max(
            (trial.cell for trial in trials), key=lambda one: (one.outcome == "broken", one.outcome != "n/a")
        )
        problem = Broken if cell.outcome == "broken" else BadInput
        raise problem(
            f"No build can run the hunt. {cell.lane} on {cell.build} is {cell.outcome}: {cell.message}"
        )
    # A card has the last word, so the simulator is not needed beside one.
    columns = [
        ColumnKey(cell.build, *lane)
        for lane, cell in working.items()
        if (lane.frontend, TARGET_INFO[lane.target].simulates) not in working
    ]
    places = (f"{column.lane.label} of {column.build}" for column in columns)
    progress.say(f"Hunting with {'; '.join(places)}.")
    return columns
