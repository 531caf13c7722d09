"""Runs pytest on a copy of a project, to list its files or a file's tests, or to run one test."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import sys
import zipfile
from typing import Any, Iterator, cast

from .. import weights
from ..protocol import Job, Observation, PytestProgram
from ..stages import Stages, Unavailable
from ..targets import TARGETS
from ..watching import session
from ..watching.incidents import incident
from .loaded import Loaded


def warm_up() -> None:
    """Importing pytest takes longer than most tests do. Only tests may see the folder that holds it."""
    added = [folder for folder in [os.environ.get(session.PACKAGES_VARIABLE)] if folder]
    sys.path += added
    with contextlib.suppress(ImportError):
        importlib.import_module("pytest")
    del sys.path[len(sys.path) - len(added) :]


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
    program = cast(PytestProgram, job["program"])
    if not TARGETS[job["target"]].can_run(job["installation"]):
        raise Unavailable("A test compiles and runs in one step, so it needs a GPU or --target cuda-sim.")
    _unpack(program)
    return Loaded(whole=lambda: _run_pytest(program, stages))


def _unpack(program: PytestProgram) -> None:
    home = os.getcwd()
    with zipfile.ZipFile(
        os.path.join(os.environ[weights.FOLDER_VARIABLE], program["files"]["name"])
    ) as packed:
        for entry in packed.infolist():
            os.chmod(packed.extract(entry), entry.external_attr >> 16)
    os.chdir(program["root"])
    session.add_packages()
    # The root comes first, as it does for `python -m pytest`.
    places = [os.path.join(home, place) for place in (program["root"], *program["import_roots"])]
    sys.path[:0] = places
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*places, os.environ.get("PYTHONPATH")]))


def _run_pytest(program: PytestProgram, stages: Stages) -> Observation:
    try:
        pytest: Any = importlib.import_module("pytest")
    except ImportError:
        raise Unavailable("pytest could not be installed.") from None
    plugin, complaints = _plugin(pytest, program, stages), io.StringIO()
    stages.enter("import")
    # pytest's own report goes where standard output led when it started, and the plugin then leads that back.
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(complaints):
        try:
            status = pytest.main(["--capture=no", "--color=no", *program["paths"]], [plugin])
        except Exception as error:  # A plugin that the project's configuration names failed to import.
            status = plugin.fail(error)
    if plugin.ending:
        return cast(Observation, plugin.ending)
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED) and not plugin.has_passed:
        said = complaints.getvalue().strip() or f"Its exit status was {int(status)}."
        return {"ending": "harness", "detail": f"pytest did not finish. A plugin needs --with. {said[-600:]}"}
    if program["step"] == "run" and not plugin.has_passed:
        return {"ending": "absent", "detail": "On this build, pytest does not find this test in its file."}
    return {"ending": "returned"}


def _plugin(pytest: Any, program: PytestProgram, stages: Stages) -> Any:
    streams, root = (sys.stdout, sys.stderr), os.getcwd()
    around = pytest.hookimpl(hookwrapper=True)

    def name_of(node: Any) -> str:
        return "".join([os.path.relpath(str(node.path), root), *node.nodeid.partition("::")[1:]])

    class Plugin:
        # The first failure or skip decides, and a failure in the teardown takes the place of a skip.
        ending: Observation | None = None
        has_passed = False

        def fail(self, error: BaseException) -> None:
            if self.ending is None or self.ending["ending"] != "raised":
                self.ending = _raised(error)

        def skip(self, why: str) -> None:
            self.ending = self.ending or {
                "ending": "unavailable",
                "detail": why,
                "reason": {"code": "skipped"},
            }

        @around  # type: ignore[untyped-decorator]
        def pytest_load_initial_conftests(self) -> Iterator[None]:
            outcome: Any = yield
            if outcome.excinfo:
                self.fail(outcome.excinfo[1])

        @around  # type: ignore[untyped-decorator]
        def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
            # A cell is one process, whatever the project asks of pytest-xdist.
            config.option.numprocesses, config.option.dist = 0, "no"
            yield

        def pytest_sessionstart(self) -> None:
            sys.stdout, sys.stderr = streams

        def pytest_make_collect_report(self, collector: Any) -> Any:
            is_a_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
            if program["step"] != "files" or not is_a_file:
                return None
            stages.items[name_of(collector)] = ""
            return pytest.CollectReport(collector.nodeid, "passed", None, [])

        def pytest_exception_interact(self, node: Any, call: Any) -> None:
            if not isinstance(node, pytest.Item):
                self.fail(call.excinfo.value)

        def pytest_collectreport(self, report: Any) -> None:
            if report.skipped:
                self.skip(f"Its file was skipped. {_why_skipped(report)}")

        def pytest_collection_finish(self, session: Any) -> None:
            if program["step"] == "tests":
                stages.items.update({name_of(item): "" for item in session.items})
            wanted = [item for item in session.items if name_of(item) == program["test"]]
            session.items[:] = wanted if program["step"] == "run" else []

        def pytest_runtest_logstart(self) -> None:
            stages.enter("run")

        @around  # type: ignore[untyped-decorator]
        def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
            outcome: Any = yield
            report = outcome.get_result()
            if report.failed and call.excinfo:
                self.fail(call.excinfo.value)

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.failed:  # A strict xfail that passed has no exception.
                self.ending = (
                    self.ending if self.ending and self.ending["ending"] == "raised" else _failed(report)
                )
            elif report.skipped and hasattr(report, "wasxfail"):
                self.skip(f"It is marked as expected to fail, and did not pass. {report.wasxfail}".strip())
            elif report.skipped and not hasattr(report, "context"):  # One skipped subtest skips no more.
                self.skip(f"It was skipped. {_why_skipped(report)}")
            self.has_passed |= report.passed and report.when == "call"

    return Plugin()


def _why_skipped(report: Any) -> str:
    said = report.longrepr[2] if isinstance(report.longrepr, tuple) else str(report.longrepr)
    return str(said).replace("Skipped: ", "", 1)


def _raised(error: BaseException) -> Observation:
    """pytest wraps what the import of a test file, a conftest.py or a plugin raised."""
    while error.__cause__ and (
        type(error).__module__.startswith(("_pytest", "pytest")) or "plugin" in str(error)[:30]
    ):
        error = error.__cause__
    found = incident(error, "test", has_built=False)
    raised = found.raised
    if raised["origin"] == "probe":  # Only pytest's frames were left, as for a fixture that is missing.
        raised = {**raised, "origin": "case"}
    if type(error).__name__ == "FixtureLookupError":
        raised = {**raised, "text": f"There is no fixture '{getattr(error, 'argname', '')}'."}
    return {"ending": "raised", "raised": raised}


def _failed(report: Any) -> Observation:
    text = str(report.longrepr)[-1000:]
    return {"ending": "raised", "raised": {"type": "Failed", "text": text, "traceback": "", "origin": "case"}}
