"""The cells of the suite `saved`, as tables of writer by reader."""

from typing import NamedTuple

from tvm_matrix.model import FRONTENDS, SAVED_FORMS, Cell, Frontend, SavedForm
from tvm_matrix.store.verdicts import Verdicts


class SavedRow(NamedTuple):
    writer: str
    # None for a form that is the same in Relay and Relax.
    frontend: Frontend | None
    # The attempt to write it. Unless that passed there is nothing to read. None if another run wrote it.
    written: Cell | None
    # By reader. One that is missing was not tried.
    read: dict[str, Cell]

    @property
    def label(self) -> str:
        return f"{self.writer} {self.frontend.title()}" if self.frontend else self.writer


class SavedTable(NamedTuple):
    form: SavedForm
    title: str
    # Both oldest first.
    readers: tuple[str, ...]
    rows: tuple[SavedRow, ...]


def saved_tables(verdicts: Verdicts) -> list[SavedTable]:
    files = {case.id: case.saved for case in verdicts.cases.values() if case.saved}
    rows: dict[SavedForm, dict[tuple[str, Frontend | None], SavedRow]] = {form: {} for form in SAVED_FORMS}
    for file, cell in ((file, cell) for case, file in files.items() for cell in verdicts.row(case)):
        if file.writer is None and cell.outcome == "n/a":
            continue
        frontend = (file.frontend or cell.frontend) if SAVED_FORMS[file.form].by_frontend else None
        key = file.writer or cell.build, frontend
        row = rows[file.form].setdefault(key, SavedRow(*key, None, {}))
        if file.writer:
            row.read[cell.build] = cell
        else:
            rows[file.form][key] = row._replace(written=cell)
    order = list(verdicts.builds)

    def place(row: SavedRow) -> tuple[int, str, int]:
        column = order.index(row.writer) if row.writer in order else -1
        return column, row.writer, FRONTENDS.index(row.frontend or FRONTENDS[0])

    return [
        SavedTable(
            form,
            SAVED_FORMS[form].title,
            tuple(name for name in order if any(name in row.read for row in found.values())),
            tuple(sorted(found.values(), key=place)),
        )
        for form, found in rows.items()
        if found
    ]
