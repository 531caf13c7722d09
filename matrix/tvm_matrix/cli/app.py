"""The tvm-matrix command. Each command imports what it needs when it runs, so that --help is quick."""

import contextlib
import errno
import gc
import importlib
import logging
import os
import signal
import sqlite3
import sys
from typing import Annotated, NoReturn

import typer

from tvm_matrix.cli.options import Command
from tvm_matrix.errors import EXIT_BAD_INPUT, EXIT_BROKEN, MatrixError

# The command's name, and the module in tvm_matrix.cli and the function that carry it out.
_COMMANDS = {
    "run": "run:run",
    "try": "triage:try_",
    "reduce": "triage:reduce",
    "bisect": "triage:bisect",
    "hunt": "hunt:hunt",
    "versions": "builds:versions",
    "build": "builds:build",
    "pull": "builds:pull",
    "push": "builds:push",
    "lock": "builds:lock",
    "clean": "builds:clean",
    "doctor": "builds:doctor",
    "merge": "results:merge",
    "report": "run:report",
    "archive": "run:archive",
    "compare": "results:compare",
    "check": "results:check",
    "accept": "results:accept",
    "export": "results:export",
    "plan": "schedule:plan",
    "publish": "schedule:publish",
    "grade": "grade:grade",
    "api": "names:api",
    "scan": "names:scan",
    "test": "testing:test",
    "record-names": "names:record_names",
}
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _place in _COMMANDS.items():
    _module, _function = f"tvm_matrix.cli.{_place}".split(":")
    app.command(_name, cls=Command)(getattr(importlib.import_module(_module), _function))


class _Remarks(logging.Handler):
    """Prints what the package says of the files that it replaces or moves."""

    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(record.getMessage(), err=True)


_log, _REMARKS = logging.getLogger("tvm_matrix"), _Remarks()


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("tvm-matrix"))
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Measures what works on which Apache TVM release."""
    _log.addHandler(_REMARKS)
    _log.setLevel(logging.INFO)


def main() -> None:
    # Results are many small objects with no cycles, which frequent collections would only walk again.
    gc.set_threshold(100_000)
    for number in _STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        app(prog_name="tvm-matrix")
    except MatrixError as error:
        typer.echo(f"error: {str(error).strip()}", err=True)
        sys.exit(error.exit_code)
    except _Interrupted:
        _stop()
    except Exception as error:
        # An interruption in the middle of an import comes out as that import's own error.
        if _received:
            _stop()
        # Python's own status for this is 1, which would read as a regression.
        sys.exit(_report(error))
    finally:
        gc.freeze()  # spares the collections at exit


class _Interrupted(BaseException):
    """Not KeyboardInterrupt, which Typer would turn into an exit before the children are ended."""


_received: list[int] = []
_PATH_FAULTS = (errno.EACCES, errno.EPERM, errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_SQLITE_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


def _interrupt(number: int, _: object) -> None:
    _received.append(number)
    raise _Interrupted


def _stop() -> NoReturn:
    for number in _STOPPING:
        signal.signal(number, signal.SIG_IGN)
    _end_children()
    _remove_temporary_files()
    typer.echo("Stopped. Finished cells are in the cache, so the same command resumes.", err=True)
    os._exit(128 + _received[0])


def _report(error: Exception) -> int:
    if isinstance(error, OSError) and error.filename and error.errno in _PATH_FAULTS:
        typer.echo(f"error: {error.filename}: {error.strerror}", err=True)
        return EXIT_BAD_INPUT
    if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
        # Python would try to write what is left of the output again at exit, and complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        typer.echo(f"error: Could not write {error.filename or 'the output'}: {error.strerror}", err=True)
        return EXIT_BROKEN
    if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorname.startswith(_SQLITE_DISK_FAULTS):
        typer.echo(f"error: Could not write a temporary file: {error}. TMPDIR says where those go.", err=True)
        return EXIT_BROKEN
    import traceback

    traceback.print_exc()
    return EXIT_BROKEN


def _end_children() -> None:
    import psutil

    children = psutil.Process().children(recursive=True)
    for process in children:
        with contextlib.suppress(psutil.Error):
            process.kill()
    # A child holds the locks on its temporary files until it has ended.
    psutil.wait_procs(children, timeout=1)


def _remove_temporary_files() -> None:
    from tvm_matrix import temporary
    from tvm_matrix.store import weights

    temporary.remove_unfinished()
    weights.release()
