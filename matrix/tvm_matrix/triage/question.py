"""The files that the user asks about, with the options that say how to run them."""

import contextlib
import dataclasses
import math
import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from tvm_matrix.errors import BadInput
from tvm_matrix.model import HOST_TARGET, Lane
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.opsets import for_older_builds
from tvm_matrix.options import RunOptions
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import Settings
from tvm_matrix.temporary import temporary_folder
from tvm_matrix.triage.subject.forms import Brought, Forms
from tvm_matrix.triage.subject.loading import Subject, load_onnx, subject_of_test
from tvm_matrix.triage.subject.scripts import load_module, load_script
from tvm_matrix.triage.subject.supplied_inputs import dims_known_to

_DRAWS = 2
_ROUTE_NAMES = {"script": "TorchScript", "fx": "torch.fx", "export": "torch.export"}


@dataclasses.dataclass(frozen=True)
class Question:
    file: Path
    options: RunOptions
    inputs: Path | None
    dims: list[str] | None
    rtol: float | None
    atol: float | None
    more_files: Sequence[Path] = ()
    packages: Sequence[str] = ()
    static: bool = False

    @cached_property
    def scratch(self) -> Path:
        stack = contextlib.ExitStack()
        weakref.finalize(self, stack.close)
        return stack.enter_context(temporary_folder())

    @cached_property
    def forms(self) -> Forms:
        return Forms(self.scratch)

    @cached_property
    def brought(self) -> list[Brought]:
        """Every model, script and module in the files."""
        return self.forms.read([self.file, *self.more_files])

    @property
    def sources(self) -> list[Path]:
        """The user's files that the question reads."""
        return [item.argument for item in self.brought] + ([self.inputs] if self.inputs else [])

    @property
    def is_script(self) -> bool:
        """Whether any of it is somebody's code."""
        return any(item.kind != "model" for item in self.brought)

    def check(self, progress: Progress) -> None:
        options, kinds = self.options, {item.kind for item in self.brought}
        if options.suite or options.keyword or options.cases or options.shard:
            progress.say("--suite, -k, --cases and --shard have no effect on your own files.")
        for name, value in (("--rtol", self.rtol), ("--atol", self.atol)):
            check_amount(name, value)
        if kinds == {"script"} and (self.inputs or self.dims):
            raise BadInput("--inputs and --dim are for models. A script brings its own inputs.")
        if self.inputs and len(self.brought) > 1:
            raise BadInput(f"--inputs is for one model, and there are {len(self.brought)} files to try.")
        if self.packages and not self.is_script:
            raise BadInput("--with adds a package for a script, and there is no script.")
        for package in self.packages:
            _check_package(package)

    def subject(self, helper: Isolated, progress: Progress) -> Subject:
        """The one case, for a question that takes no more."""
        self.check(progress)
        subjects = [subject for item in self.brought for subject in self.subjects(item, helper)]
        if len(subjects) > 1:
            titles = "; ".join(subject.case.info.title for subject in subjects[:5])
            raise BadInput(f"This takes one program, and {self.file} gives {len(subjects)}: {titles}")
        return subjects[0]

    def subjects(self, item: Brought, helper: Isolated) -> list[Subject]:
        """One, but for a PyTorch module, which has one for each way into TVM."""
        frontends, name = self.options.frontends(), f"try/{item.name}"
        try:
            if item.kind == "module":
                found = load_module(item.path, frontends, self.packages, self.inputs)
                return [self.by_route(one, item, name, item.title) for one in found]
            if item.kind == "script":
                subject = load_script(item.path, frontends, self.packages, item.folder, item.packed)
            elif item.test and not (self.inputs or self.static):
                subject = subject_of_test(item.test, item.path, self.rtol, self.atol)
            else:
                dims = self.dims or []
                dims = dims_known_to(item.path, dims) if dims and len(self.brought) > 1 else dims
                subject = self.model(helper, item.path, self.inputs or item.inputs, dims)
        except BadInput as error:
            if item.path == item.argument:
                raise
            raise BadInput(str(error).replace(str(item.path), item.title)) from error
        return [self.named(subject, item, name, item.title)]

    def model(
        self,
        helper: Isolated,
        path: Path,
        inputs: Path | None,
        dims: Sequence[str] = (),
        static: bool = False,
    ) -> Subject:
        subject = load_onnx(helper, path, inputs, dims, self.rtol, self.atol, static or self.static, _DRAWS)
        assert subject.specimen
        case = for_older_builds(helper, subject.case, subject.specimen.model)
        return dataclasses.replace(subject, case=case, temporary=path.is_relative_to(self.scratch))

    def named(self, subject: Subject, item: Brought, name: str, title: str) -> Subject:
        arguments = ("try", str(item.argument), *self.try_arguments()[2 + len(self.more_files) :])
        case = subject.case.with_info(id=name, title=title, selector=arguments)
        return dataclasses.replace(
            subject, case=case, table=subject.table.model_copy(update={"title": title})
        )

    def by_route(self, subject: Subject, item: Brought, name: str, title: str) -> Subject:
        route, case = subject.case.program.route, subject.case
        given = {key: value for key, value in (("rtol", self.rtol), ("atol", self.atol)) if value is not None}
        fixed = given | {"scaled": False} if given else {}
        case = case.model_copy(update={"expectation": case.expectation.model_copy(update=fixed)})
        subject = dataclasses.replace(subject, case=case)
        return self.named(subject, item, f"{name}+{route}", f"{title}, by {_ROUTE_NAMES[route or '']}")

    def try_arguments(self) -> tuple[str, ...]:
        given = [("--inputs", self.inputs), ("--rtol", self.rtol), ("--atol", self.atol)]
        pairs = [*given, *(("--dim", term) for term in self.dims or ())]
        pairs += [("--with", package) for package in self.packages]
        options = [str(part) for pair in pairs if pair[1] is not None for part in pair]
        return ("try", *map(str, (self.file, *self.more_files)), *options, *["--static"] * self.static)

    def settings(self, progress: Progress, runs_locally: bool) -> Settings:
        """`runs_locally`: some build is an install on this machine, whatever the backend."""
        settings = dataclasses.replace(self.options.settings(), keep_warm=True)
        if not self.is_script or settings.backend == "local":
            return settings
        if runs_locally:
            code = next(item for item in self.brought if item.kind != "model")
            raise BadInput(
                f"{code.title} is code, and an install on this machine would run it outside a container. "
                "If you trust it, add --backend local."
            )
        progress.say("The script runs in a container. If you trust it, --backend local runs it without one.")
        return dataclasses.replace(settings, backend="docker")

    def lines(self, subject: Subject) -> list[Lane]:
        targets = self.options.targets() if self.options.target else (HOST_TARGET,)
        lines = [
            Lane(frontend, target)
            for frontend in self.options.frontends()
            for target in targets
            if frontend in subject.case.info.frontends and target in subject.case.targets
        ]
        if not lines:
            raise BadInput(
                "--target: a script chooses its own device. It runs under cpu and, if it names CUDA, cuda-sim"
            )
        return lines


def check_amount(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value < math.inf:
        raise BadInput(f"{option}: {value:g} is not a number from 0 up")


def _check_package(text: str) -> None:
    try:
        named = not Requirement(text).url and not text.endswith((".whl", ".zip", ".tar.gz"))
    except InvalidRequirement:
        named = False
    if not named:
        raise BadInput(f"--with: '{text}' is not a package of the index, such as scipy or 'scipy<1.14'")
