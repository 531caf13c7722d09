"""This is the command `hunt`. Its parameters have the names of those of the Python interface."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def hunt(
    tvm: Annotated[
        list[str] | None, Option(metavar="LIST", help="New cases run on the newest, and each finding on all.")
    ] = None,
    budget: Annotated[
        float, Option(metavar="SECONDS", help="How long to hunt, once the builds are ready.")
    ] = 600,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same cases.")] = 0,
    out: Annotated[
        Path, Option(metavar="DIR", help="Receives the findings. A hunt that is there goes on.")
    ] = Path("reports/hunt"),
    known: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Results or a hunt whose causes to drop too. May repeat."),
    ] = None,
    frontend: Annotated[list[str] | None, Option(metavar="LIST", help="relay, relax. Default: both.")] = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="cpu, cuda, cuda-sim. Default: cpu, and a card or the simulator."),
    ] = None,
    backend: Annotated[str, Option(metavar="auto|docker|local", help="What the builds run in.")] = "auto",
    base_image: Annotated[
        str | None, Option(metavar="IMAGE", help="A Debian-like image to build on.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, max=1024, help="Cells at once. Default: one a core.")
    ] = None,
) -> None:
    """Look for new failures with random ONNX graphs, and reduce each."""
    given = dict(locals())
    from tvm_matrix.interface.hunting import hunt
    from tvm_matrix.render.terminal import TerminalProgress

    with TerminalProgress(counts_cells=False) as progress:
        hunted = hunt(**given, progress=progress)
    typer.echo(f"{hunted.text}\n{len(hunted.new)} found now. Open {out / 'index.html'}")
