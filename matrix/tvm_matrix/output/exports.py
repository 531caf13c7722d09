"""Writes results for other tools."""

from tvm_matrix.model import Results
from tvm_matrix.render.exports import export_files
from tvm_matrix.store.output_folder import OutputFolder


def write_exports(folder: OutputFolder, results: Results) -> None:
    for name, text in export_files(results).items():
        folder.write_text(name, text)
