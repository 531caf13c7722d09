"""Writes results for other tools."""

from pathlib import Path

from tvm_matrix.files import write_text
from tvm_matrix.model import Results
from tvm_matrix.render.exports import export_files


def write_exports(folder: Path, results: Results) -> None:
    for name, text in export_files(results).items():
        write_text(folder / name, text)
