"""This module builds commits of the user's checkout with their own recipe, and observes a case on each."""

import contextlib
import dataclasses
import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock, Timeout
from pydantic import ValidationError

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.selection import build_at_ref
from tvm_matrix.errors import BadInput, Unavailable
from tvm_matrix.files import cache_folder, digest, write_text
from tvm_matrix.model import BuildInfo, Case, Frozen, Lane, Observation
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import Settings
from tvm_matrix.triage.search.bench import Expecting, Trial, judged
from tvm_matrix.triage.search.bisection import Step, Transition, find_changes
from tvm_matrix.triage.search.checkout import Checkout, outside_git


class Recipe(NamedTuple):
    """A recipe is a command with the interpreter that it provides, or else a Dockerfile."""

    command: str | None = None
    # Both relative to the checkout.
    python: Path | None = None
    pythonpath: Path | None = None
    dockerfile: Path | None = None
    release: str | None = None


class _Measured(Frozen):
    build: BuildInfo
    # One for each lane.
    observations: tuple[Observation, ...]


@dataclasses.dataclass
class CommitSearch:
    history: Checkout
    recipe: Recipe
    case: Case
    lanes: Sequence[Lane]
    settings: Settings
    progress: Progress
    # Opens the log of a build, given the build's id.
    log_of: Callable[[str], contextlib.AbstractContextManager[BinaryIO]]
    expecting: Expecting

    def __post_init__(self) -> None:
        self._folder = cache_folder() / "bisections" / digest(self.history.root)[:12]
        dockerfile = self.recipe.dockerfile
        limits = (self.settings.timeout, self.settings.memory_mib, self.settings.cuda_arch)
        text = dockerfile.read_text(errors="replace") if dockerfile and dockerfile.is_file() else ""
        # What an unfinished search has measured. It goes at the end: the next may have a mended recipe.
        self._journal = self._folder / digest(self.case.info.digest, self.lanes, (self.recipe, text), limits)
        # Each commit that was built has a trial for each lane.
        self.trials: dict[str, list[Trial]] = {}

    def run(self, old: str, new: str) -> dict[Lane, Transition]:
        """A release's tag is not an ancestor of later ones, so the search starts from the merge base."""
        base = self.history.merge_base(old, new)
        tips = [tip for tip in (new, old) if tip != base]
        if not tips:
            raise BadInput("--old and --new are the same commit")
        if len(tips) == 2:
            self.progress.say(f"Starting from the merge base, {self.history.title(base)}.")
        with self._locked():
            changes = {lane: self._search(lane, base, tips) for lane in self.lanes}
            for entry in self._journal.glob("*.json"):
                entry.unlink()
        return changes

    def _search(self, lane: Lane, base: str, tips: list[str]) -> Transition:
        change = self._along(lane, self.history.chain(base, tips[0]))
        if change.kind == "none" and len(tips) == 2:
            on_branch = self._along(lane, self.history.chain(base, tips[1]))
            if on_branch.kind in ("began", "fixed"):
                self.progress.say(
                    f"{lane}: the ends differ by a commit on the branch of --old, which --new lacks."
                )
                return on_branch
        return change

    def _along(self, lane: Lane, commits: list[str]) -> Transition:
        return find_changes(len(commits), lambda index: self._step(commits[index], lane), costly=True)[0]

    def _step(self, commit: str, lane: Lane) -> Step:
        if commit not in self.trials:
            measured = self._remembered(commit) or self._measure(commit)
            self.trials[commit] = [
                judged(Task(self.case, measured.build.id, *own), seen, measured.build, self.expecting)
                for own, seen in zip(self.lanes, measured.observations, strict=True)
            ]
        trial = self.trials[commit][self.lanes.index(lane)]
        return Step(trial.build, trial.cell)

    def _remembered(self, commit: str) -> _Measured | None:
        with contextlib.suppress(OSError, ValidationError):
            if self.settings.use_cache:
                measured = _Measured.model_validate_json((self._journal / f"{commit}.json").read_bytes())
                self.progress.say(f"Resuming: {self.history.title(commit)} was tried before.")
                return measured
        return None

    def _measure(self, commit: str) -> _Measured:
        title, name = self.history.title(commit), self.history.build_id(commit)
        self.progress.say(f"Building {title}.")
        tasks = [Task(self.case, name, *lane) for lane in self.lanes]
        try:
            build = (self._by_command if self.recipe.command else self._by_dockerfile)(commit, name)
        except Unavailable as error:
            self.progress.say(str(error))
            info = BuildInfo(id=name, status="not-run", detail=str(error))
            observations = [Observation(ending="unavailable", detail=str(error)) for _ in tasks]
        else:
            # Every commit is built in one place, so no cached observation may stand for it.
            with Lab([build], dataclasses.replace(self.settings, use_cache=False), self.progress) as lab:
                observed = lab.observe(tasks)
                info, observations = lab.build_info(name), [observed[task.key] for task in tasks]
        info = info.model_copy(update={"commit": commit, "origin": title})
        measured = _Measured(build=info, observations=tuple(observations))
        write_text(self._journal / f"{commit}.json", measured.model_dump_json())
        return measured

    def _by_dockerfile(self, commit: str, name: str) -> Build:
        build = build_at_ref(commit, name, self.recipe.dockerfile, self.recipe.release)
        context = build.context.resolve() if build.context else None
        if context is None or not context.is_relative_to(self.history.root):
            return build
        # A Dockerfile that copies the sources beside it must get those of this commit.
        context = self._check_out(commit) / context.relative_to(self.history.root)
        context.mkdir(parents=True, exist_ok=True)
        return build.model_copy(update={"context": context})

    def _by_command(self, commit: str, name: str) -> Build:
        assert self.recipe.command and self.recipe.python
        clone = self._check_out(commit)
        with self.log_of(name) as output:
            process = subprocess.Popen(
                self.recipe.command,
                shell=True,
                cwd=clone,
                env=outside_git() | {"TVM_REF": commit},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status = process.wait()
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        python = clone / self.recipe.python
        if status:
            raise Unavailable(f"The build command failed with status {status}. See {output.name}.")
        if python.is_dir() or not os.access(python, os.X_OK):
            raise Unavailable(f"The build command left no program at {python}. See {output.name}.")
        env = {"PYTHONPATH": str(clone / self.recipe.pythonpath)} if self.recipe.pythonpath else {}
        return Build(id=name, install=python, env=env)

    def _check_out(self, commit: str) -> Path:
        self.history.check_out(commit, self._folder / "checkout")
        return self._folder / "checkout"

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._folder / "lock", timeout=0):
                yield
        except Timeout:
            raise BadInput(f"Another bisection of {self.history.root} is running.") from None
