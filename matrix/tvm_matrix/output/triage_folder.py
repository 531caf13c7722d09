"""This module is the only way in which `try` and `bisect` write to their output folder."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from tvm_matrix.files import Writer, cache_folder
from tvm_matrix.model import Record
from tvm_matrix.output.report import write_report, write_report_files
from tvm_matrix.results.matrix import matrix_of
from tvm_matrix.store.output_folder import writing_to
from tvm_matrix.store.replacing_results import claim_for_results


def claim(out: Path | None) -> None:
    if out:
        claim_for_results(out)


def write_results(out: Path, record: Record, sources: Sequence[Path], is_first: bool = True) -> None:
    """The first results replace what an earlier command wrote, except for the user's `sources`."""
    if is_first:
        write_report(out, matrix_of(record), "try", sources)
    else:
        with writing_to(out, "try") as folder:
            write_report_files(folder, matrix_of(record))


@contextlib.contextmanager
def writing_in(out: Path) -> Iterator[Writer]:
    with writing_to(out, "try") as folder:
        yield folder.writing_at


@contextlib.contextmanager
def build_log(out: Path | None, build: str) -> Iterator[BinaryIO]:
    """The log grows under its own name, so that a long build can be followed."""
    out, name = out or cache_folder() / "bisections", f"logs/{build}.log"
    with writing_to(out, "log") as folder:
        folder.write_text(name, "")
    try:
        with (out / name).open("ab") as output:
            yield output
    finally:
        with writing_to(out, "log") as folder:
            folder.adopt([name])
