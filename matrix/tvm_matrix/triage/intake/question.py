"""A question is the files that the user asks about, with the options that say how to run them."""

import base64
import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from tvm_matrix.errors import BadInput
from tvm_matrix.model import KIND_TRAITS, Case, Handed, Lane, ScriptRun
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.options import RunOptions
from tvm_matrix.programs.kinds import KINDS
from tvm_matrix.programs.onnx.saving import inputs_path
from tvm_matrix.programs.script import check_package
from tvm_matrix.programs.subject import Brought, ProgramFlags, Subject
from tvm_matrix.programs.supplied_inputs import write_inputs
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import Settings
from tvm_matrix.temporary import temporary_folder
from tvm_matrix.triage.intake.finding import find_programs
from tvm_matrix.triage.search.bench import Bench
from tvm_matrix.values import from_value


@dataclass
class Question:
    """Entering it reads the files. Leaving it ends the oracle and every probe."""

    files: Sequence[Path]
    options: RunOptions
    progress: Progress
    flags: ProgramFlags

    def __enter__(self) -> Self:
        self.builds = self.options.builds()
        with contextlib.ExitStack() as stack:
            self._scratch = stack.enter_context(temporary_folder())
            found, self.left_out = find_programs(self.files, self._scratch)
            self.brought = [
                item._replace(
                    flags=self.flags, frontends=self.options.frontends(), among_several=len(found) > 1
                )
                for item in found
            ]
            self._check()
            self.oracle = stack.enter_context(Isolated())
            self.oracle.load_meanwhile("tvm_matrix.programs.onnx.freezing")
            self._stack = stack.pop_all()
        self._handed: dict[str, Subject | str] = {}
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def bench(self) -> Bench:
        settings = self.settings(runs_locally=any(build.install for build in self.builds))
        lab = self._stack.enter_context(Lab(self.builds, settings, self.progress))
        return Bench(lab, self.oracle, self.expecting)

    @property
    def sources(self) -> list[Path]:
        """Returns the user's files that the question reads."""
        return [*(item.argument for item in self.brought), *filter(None, [self.flags.inputs])]

    @property
    def _code(self) -> list[Brought]:
        return [item for item in self.brought if KIND_TRAITS[item.kind].is_code]

    def _check(self) -> None:
        options, flags = self.options, self.flags
        if options.suite or options.keyword or options.cases or options.shard:
            self.progress.say("--suite, -k, --cases and --shard have no effect on your own files.")
        for name, value in flags.tolerances.items():
            check_amount(f"--{name}", value)
        if all(KIND_TRAITS[item.kind].runs_itself for item in self.brought) and (flags.inputs or flags.dims):
            raise BadInput("--inputs and --dim are for models. A script brings its own inputs.")
        if flags.inputs and len(self.brought) > 1:
            raise BadInput(f"--inputs is for one model, and there are {len(self.brought)} files to try.")
        if flags.packages and not self._code:
            raise BadInput("--with adds a package for a script, and there is no script.")
        for package in flags.packages:
            check_package(package)

    def only_subject(self) -> Subject:
        subjects = [subject for item in self.brought for subject in self.subjects(item)]
        if len(subjects) > 1:
            titles = "; ".join(subject.case.info.title for subject in subjects[:5])
            raise BadInput(f"This takes one program, and {self.files[0]} gives {len(subjects)}: {titles}")
        return subjects[0]

    def subjects(self, item: Brought) -> list[Subject]:
        """A program has one, but a PyTorch module has one for each way into TVM."""
        try:
            found = self._load(item)
        except BadInput as error:
            if item.path == item.argument:
                raise
            raise BadInput(str(error).replace(str(item.path), item.title)) from error
        return [subject.with_info(selector=self.flags.try_arguments(item.argument)) for subject in found]

    def _load(self, item: Brought) -> list[Subject]:
        load, temporary = KINDS[item.kind].load, item.path.is_relative_to(self._scratch)
        assert load
        return [replace(subject, temporary=temporary) for subject in load(item, self.oracle)]

    def handed_model(self, handed: Handed) -> Subject | str:
        """Returns a model that a script gave to TVM, or why it cannot be judged."""
        if handed.key not in self._handed:
            # The file is not named by the key, which a script could choose.
            path = self._scratch / f"lifted-{len(self._handed)}.onnx"
            try:
                inputs = _write(handed, path)
                dims = [] if inputs else [f"{name}={size}" for name, size in handed.dims.items()]
                static = handed.static or self.flags.static
                flags = self.flags._replace(inputs=inputs, dims=dims, static=static)
                item = Brought.of("onnx", path, path)._replace(
                    flags=flags, among_several=len(self.brought) > 1
                )
                (self._handed[handed.key],) = self._load(item)
            except (BadInput, ValueError, TypeError) as error:
                self._handed[handed.key] = str(error).replace(f"{path}: ", "")
        return self._handed[handed.key]

    def expecting(self, case: Case, run: ScriptRun) -> Case:
        """Returns the script's case, knowing what the models of this run should return."""
        wanted, invalid = dict(case.expectation.handed), set(case.expectation.invalid_handed)
        for handed in run.handed:
            found = self.handed_model(handed) if handed.model and (handed.outputs or handed.raised) else None
            if isinstance(found, Subject) and found.case.info.invalid:
                invalid.add(handed.key)
            elif isinstance(found, Subject) and handed.outputs and found.case.expectation.outputs is not None:
                wanted[handed.key] = found.case.expectation
        return case.expecting(handed=wanted, invalid_handed=tuple(sorted(invalid)))

    def settings(self, runs_locally: bool) -> Settings:
        """`runs_locally` says that some build is an install on this machine, whatever the backend."""
        settings = replace(self.options.settings(), keep_warm=True)
        if not self._code or settings.backend == "local":
            return settings
        if runs_locally:
            raise BadInput(
                f"{self._code[0].title} is code, and an install on this machine would run it outside a "
                "container. If you trust it, add --backend local."
            )
        self.progress.say(
            "The script runs in a container. If you trust it, --backend local runs it without one."
        )
        return replace(settings, backend="docker")

    def lanes(self, subject: Subject) -> list[Lane]:
        targets = self.options.targets() if self.options.target else (subject.target,)
        lanes = [
            Lane(frontend, target)
            for frontend in self.options.frontends()
            for target in targets
            if frontend in subject.case.info.frontends and target in subject.case.program.targets
        ]
        if not lanes:
            raise BadInput(
                "--target: a script chooses its own device. It runs under cpu and, if it names CUDA, cuda-sim"
            )
        return lanes


def check_amount(option: str, value: float) -> None:
    if not 0 <= value < math.inf:
        raise BadInput(f"{option}: {value:g} is not a number from 0 up")


def _write(handed: Handed, path: Path) -> Path | None:
    path.write_bytes(base64.b64decode(handed.model or ""))
    if not handed.inputs:
        return None
    with inputs_path(path).open("wb") as stream:
        write_inputs(stream, {entry.name: from_value(entry.value) for entry in handed.inputs})
    return inputs_path(path)
