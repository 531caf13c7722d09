"""The reduce command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tvm_matrix.cli.triage_options import Atol, Dims, Inputs, Packages, Rtol, Static
from tvm_matrix.errors import BadInput, Broken
from tvm_matrix.options import RunOptions
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB

_MAX_PRINTED_NODES = 20


def reduce(
    file: Annotated[Path, Argument(metavar="FILE", help="An ONNX model, or a script that makes one.")],
    tvm: Annotated[str, Option(metavar="ID", help="The build on which it fails, or NAME=/path/to/python.")],
    frontend: Annotated[str, Option(metavar="NAME", help="relay or relax.")],
    output: Annotated[Path, Option(metavar="FILE.onnx", help="Its inputs go beside it, in FILE.inputs.npz.")],
    inputs: Inputs = None,
    dims: Dims = None,
    rtol: Rtol = None,
    atol: Atol = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="Then stop, with the best so far.")] = 600,
    target: Annotated[str, Option(metavar="cpu|cuda|cuda-sim", help="Where it fails.")] = "cpu",
    backend: Annotated[str, Option(metavar="auto|docker|local", help="What the build runs in.")] = "auto",
    base_image: Annotated[
        str | None, Option(metavar="IMAGE", help="A Debian-like image to build on.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For each model.")] = None,
    memory: Annotated[int, Option(metavar="MIB", min=1, help="For each model.")] = DEFAULT_MEMORY_MIB,
    no_cache: Annotated[bool, Option("--no-cache", help="Rerun models that were tried before.")] = False,
    packages: Packages = None,
    static: Static = False,
) -> None:
    """Shrink a failing ONNX model while it stays valid and fails in the same way."""
    from tvm_matrix.model import FAILURES
    from tvm_matrix.onnx_tools.graphs import Specimen
    from tvm_matrix.onnx_tools.isolated import Isolated
    from tvm_matrix.render.terminal import TerminalProgress
    from tvm_matrix.runner.lab import Lab
    from tvm_matrix.triage.answering import Answering
    from tvm_matrix.triage.lifting import Lifter
    from tvm_matrix.triage.question import Question, check_amount
    from tvm_matrix.triage.report.save import (
        as_text,
        check_output,
        inputs_path,
        make_room_for_specimen,
        write_specimen,
    )
    from tvm_matrix.triage.report.sentences import behaviour
    from tvm_matrix.triage.search.shrink import shrink
    from tvm_matrix.triage.search.trials import Bench, Budget, OutOfTime

    options = RunOptions(
        tvm=[tvm],
        frontend=[frontend],
        target=[target],
        backend=backend,
        base_image=base_image,
        jobs=1,
        timeout=timeout,
        memory=memory,
        no_cache=no_cache,
    )
    question, builds = (
        Question(file, options, inputs, dims, rtol, atol, (), packages or (), static),
        options.builds(),
    )
    if len(builds) * len(options.frontends()) * len(options.targets()) != 1:
        raise BadInput("reduce follows one failure. Give one build, one frontend and one target.")
    check_amount("--budget", budget)
    check_output(output, [file, *filter(None, [inputs])])
    with Isolated() as helper, TerminalProgress() as progress:
        subject = question.subject(helper, progress)
        (line,) = question.lines(subject)
        best: Specimen

        def keep(specimen: Specimen) -> None:
            nonlocal best
            write_specimen(output, best := specimen)
            progress.say(f"Nodes left: {specimen.size}, in {output}.")

        with Lab(builds, question.settings(progress, runs_locally=bool(builds[0].install)), progress) as lab:
            answering = Answering(question, lab, Lifter(question, helper), [builds[0].id])
            rows = [row for row in answering.rows(question.brought[0], [subject])[0] if row.subject.specimen]
            if not rows:
                raise BadInput(f"reduce shrinks an ONNX model, and {file} gave none.")
            subject, (failure,) = max(rows, key=lambda row: row.trials[0].cell.outcome in FAILURES)
            assert subject.specimen
            best = subject.specimen
            for note in subject.notes:
                progress.say(note)
            cell, place = failure.cell, f"{line} {builds[0].id}"
            if cell.outcome not in FAILURES:
                problem = Broken if cell.outcome == "broken" else BadInput
                state = f"{subject.case.info.title} is {cell.outcome} on {place}"
                raise problem(f"There is no failure to reduce: {state}. {cell.message}")
            progress.say(f"{place} {behaviour(cell, subject.case.info.invalid)}: {cell.message}")
            if cell.caveat:
                progress.say(f"That is a known fault of this build: {cell.caveat}")
            bench = Bench(lab, helper, subject, failure, Budget(budget))
            make_room_for_specimen(output)
            keep(bench.subject.specimen or best)
            try:
                with lab.until(bench.budget.end):
                    shrink(bench, best, keep)
            except OutOfTime:
                progress.say(f"The budget of {budget:g} s ran out. Reduce {output} to go on.")
    if best.size <= _MAX_PRINTED_NODES and (text := as_text(best.model)):
        typer.echo(text)
    reduced = Question(output, options, inputs_path(output) if best.inputs else None, None, rtol, atol)
    check = [*reduced.try_arguments(), "--tvm", tvm, "--frontend", line.frontend, "--target", line.target]
    typer.echo(f"Reduced {subject.specimen.size} nodes to {best.size}, in {output}.")
    typer.echo(f"See it fail with: tvm-matrix {shlex.join(check)}")
