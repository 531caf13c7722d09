"""Writes results for other tools."""

from tvm_matrix.render.exports import export_files
from tvm_matrix.store.output_folder import OutputFolder
from tvm_matrix.store.verdicts import Verdicts


def write_exports(folder: OutputFolder, verdicts: Verdicts) -> None:
    for name, text in export_files(verdicts).items():
        folder.write_text(name, text)
