"""Gives a build's probes the packages that its scripts ask for."""

from collections.abc import Iterable

from tvm_matrix.catalog.builds import Build
from tvm_matrix.environments.added_packages import folder_with
from tvm_matrix.environments.backend import Environment, Say
from tvm_matrix.errors import Broken
from tvm_matrix.model import GIVEN_PACKAGES, Observation, Program, Reason
from tvm_matrix.runner.probe_client import Installation


class ScriptPackages:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._present: set[str] = set()
        self._problems: dict[str, str] = {}
        # The key changes with the packages, so a script's cached cells depend on it.
        self.key = ""

    def provide(
        self, programs: Iterable[Program], plain: Environment, found: Installation, say: Say
    ) -> Environment | None:
        """Returns the environment that probes must start in from now on, if it is a new one."""
        environment = None
        for asked in sorted({program.added_packages for program in programs}):
            new = set(asked) - self._present - self._problems.keys()
            if not new:
                continue
            wanted = sorted(self._present | new)
            try:
                if folder := folder_with(wanted, self._build, found.python, found.packages, say):
                    environment, self.key = plain.with_packages(folder), folder.name
                self._present |= new
            except Broken as error:
                problem = f"Could not add {', '.join(sorted(new - set(GIVEN_PACKAGES) or new))}. {error}"
                self._problems.update(dict.fromkeys(new - set(GIVEN_PACKAGES) or new, problem))
                say(f"{self._build.id}: {problem}")
        return environment

    def lacking(self, program: Program) -> Observation | None:
        """A script may well do without the packages that it did not ask for."""
        for name in program.added_packages:
            if name in self._problems and name not in GIVEN_PACKAGES:
                reason = Reason(code="missing-package", name=name)
                return Observation(ending="unavailable", detail=self._problems[name], reason=reason)
        return None
