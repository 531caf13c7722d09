"""This module has `test`, which runs a project's own pytest suite."""

from pathlib import Path
from typing import Annotated

import typer

from tvm_matrix.cli.options import with_test_options
from tvm_matrix.errors import EXIT_BROKEN
from tvm_matrix.options import RunOptions


@with_test_options
def test(
    options: RunOptions,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders or pytest's ids.")],
    given: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="PACKAGE_OR_FOLDER", help="What the tests may import. Repeatable."),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Results that name the tests of files which fail to import."),
    ] = None,
) -> None:
    """Run a project's pytest suite on TVM builds, and write the matrix."""
    from tvm_matrix.interface.testing import matrix_of_tests
    from tvm_matrix.render.project_tests import cause_lines
    from tvm_matrix.render.terminal import TerminalProgress, print_summary
    from tvm_matrix.wording import count

    with TerminalProgress() as progress:
        verdicts = matrix_of_tests(paths, given or [], baseline, options, options.out, progress).verdicts
    print_summary(verdicts)
    for line in cause_lines(verdicts):
        typer.echo(line)
    tests, cells = count(len(verdicts.cases), "test"), count(len(verdicts), "cell")
    typer.echo(f"{tests} in {cells}. Open {options.out / 'index.html'}")
    if verdicts.total("broken"):
        raise typer.Exit(EXIT_BROKEN)
