"""This module prints the tables of which build reads the files that another saved."""

from rich.table import Table

from tvm_matrix.render.terminal import console
from tvm_matrix.results.saved_tables import SavedRow, SavedTable


def print_saved(tables: list[SavedTable]) -> None:
    out = console()
    for saved in tables:
        table = Table("written by", *(f"read by {name}" for name in saved.readers), box=None, pad_edge=False)
        for row in saved.rows:
            table.add_row(row.label, *(_word(row, reader) for reader in saved.readers))
        out.print(f"\n{saved.title}")
        out.print(table)
        for row in saved.rows:
            if row.written and row.written.outcome != "pass":
                why = " ".join(row.written.message.split())[:300]
                out.print(f"{row.label} gave no file to read ({row.written.outcome}): {why}")


def _word(row: SavedRow, reader: str) -> str:
    cell = row.read.get(reader)
    if cell is None:
        return "·"
    return f"{cell.outcome} (a fault of the build)" if cell.caveat else cell.outcome
