"""The data of the views that are not the table. The page unpacks each when it is first opened."""

from collections.abc import Iterator
from typing import Any

from tvm_matrix.model import Cell
from tvm_matrix.render.site.details import packed
from tvm_matrix.render.site.names import name_articles
from tvm_matrix.render.site.releases import release_pages
from tvm_matrix.render.site.speed import speed_charts
from tvm_matrix.render.site.table import Table
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.results.saved_tables import saved_tables


def articles(matrix: Matrix, table: Table) -> Iterator[tuple[str, str]]:
    yield from name_articles().items()
    yield "releases", packed(release_pages(matrix))
    yield "speed", packed(speed_charts(table))
    yield "saved", packed(_saved(matrix))


def _saved(matrix: Matrix) -> list[dict[str, Any]]:
    return [
        {
            "title": table.title,
            "readers": table.readers,
            "rows": [
                {
                    "writer": row.writer,
                    "label": row.label,
                    "cells": [_key(cell) for cell in (row.written, *map(row.read.get, table.readers))],
                }
                for row in table.rows
            ],
        }
        for table in saved_tables(matrix.verdicts)
    ]


def _key(cell: Cell | None) -> str | None:
    return "/".join(cell.key) if cell else None
