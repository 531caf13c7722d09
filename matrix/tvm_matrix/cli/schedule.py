"""The commands of a scheduled job: plan and publish."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tvm_matrix.cli.options import with_untimed_run_options
from tvm_matrix.cli.results import Folder
from tvm_matrix.errors import BadInput, Broken
from tvm_matrix.options import DEFAULT_OUT, RunOptions, split_list

# GitHub Pages serves at most 1 GB.
SITE_MB = 900


@with_untimed_run_options
def plan(
    options: RunOptions,
    shards: Annotated[int, Option(metavar="N", min=1, max=256, help="Jobs for each build.")] = 1,
    runner: Annotated[str, Option(metavar="LABEL", help="Where jobs run.")] = "ubuntu-latest",
    gpu_runner: Annotated[
        str, Option(metavar="LABEL", help="Where CUDA cells run, in jobs of their own.")
    ] = "",
    new_releases: Annotated[
        bool, Option("--new-releases", help="Add official versions that are newer than the catalog.")
    ] = False,
) -> None:
    """Print the jobs of a run as JSON, and write the planned cells to --out (default: reports/plan)."""
    from tvm_matrix.catalog.builds import release_order
    from tvm_matrix.catalog.selection import official_on_index, select_builds
    from tvm_matrix.output.report import write_observations
    from tvm_matrix.results.matrix import matrix_of
    from tvm_matrix.runner import jobs
    from tvm_matrix.store.replacing_results import replacing_results

    if options.shard:
        raise BadInput("--shard selects one part. To plan N parts, give --shards N.")
    builds = options.builds()
    noticed: list[str] = []
    try:
        noticed = jobs.new_releases(official_on_index()) if new_releases else []
    except Broken as error:
        typer.echo(f"warning: could not look for new releases. {error}", err=True)
    if noticed:
        typer.echo(f"New on the index since {noticed[0]}: {', '.join(noticed[1:])}", err=True)
        everything = {build.id: build for build in (*select_builds(noticed), *builds)}
        builds = sorted(everything.values(), key=release_order)
    tasks = options.tasks(builds)
    parts = jobs.split(tasks, builds, split_list("--tvm", options.tvm), shards, runner, gpu_runner.strip())
    # A plan must not take the place of the last run's results.
    out = DEFAULT_OUT.with_name("plan") if options.out == DEFAULT_OUT else options.out
    with replacing_results(out, "plan") as folder:
        write_observations(folder, matrix_of(jobs.pending_record(tasks, builds)))
    document = {
        "tvm": ",".join(dict.fromkeys(job.tvm for job in parts)),
        "new": noticed[1:],
        "jobs": [job._asdict() for job in parts],
    }
    typer.echo(json.dumps(document))


def publish(
    folder: Folder,
    site: Annotated[Path, Option(metavar="DIR", help="The site so far, or a new folder.")],
    name: Annotated[
        str | None, Option(metavar="TEXT", help="The run's name. Default: the time, in UTC.")
    ] = None,
    gate: Annotated[Path | None, Option(metavar="DIR", help="What `check --out` wrote for this run.")] = None,
    keep: Annotated[
        int, Option(metavar="N", min=1, help="Runs that keep their pages. All keep their counts.")
    ] = 7,
    max_mb: Annotated[
        int, Option(metavar="MB", min=1, help="The oldest runs lose their pages to keep the site this small.")
    ] = SITE_MB,
) -> None:
    """Add a run to a static site, with its history and the notes for each release."""
    from tvm_matrix.model import BUILD_ID_PATTERN
    from tvm_matrix.output.publish import publish_run
    from tvm_matrix.results.opening import open_matrix
    from tvm_matrix.store.output_folder import LIST_FILE

    name = f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}" if name is None else name
    if not re.fullmatch(BUILD_ID_PATTERN, name) or name.lower() in ("index.html", "runs.json", LIST_FILE):
        raise BadInput(f"--name: '{name}' cannot name a run's folder. Use letters, digits and . _ + -")
    for comparison in publish_run(site, open_matrix(folder), name, gate, keep, max_mb * 1e6):
        typer.echo(f"New release notes: {site / 'compare' / comparison / 'index.html'}")
    typer.echo(f"Published {name}. Open {site / 'index.html'} or {site / 'history' / 'index.html'}")
