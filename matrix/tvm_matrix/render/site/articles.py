"""Gathers the data of the views that are not the table. The page unpacks each when it is first opened."""

import base64
from collections.abc import Iterator
from functools import cache
from typing import Any

from tvm_matrix.names.history import ALIASES
from tvm_matrix.names.timeline import packed_presence, steps
from tvm_matrix.render.site.parts import packed
from tvm_matrix.render.site.releases import release_pages
from tvm_matrix.render.site.speed import speed_charts
from tvm_matrix.render.site.table import Table
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.results.saved_tables import saved_tables


def articles(matrix: Matrix, table: Table) -> Iterator[tuple[str, str]]:
    yield from _name_articles().items()
    yield "releases", packed(release_pages(matrix))
    yield "speed", packed(speed_charts(table))
    yield "saved", packed(_saved(matrix))


@cache
def _name_articles() -> dict[str, str]:
    """Returns TVM's Python names across all of upstream's releases, whatever builds the results have."""
    changes = {
        release: {
            group: [(one.name, one.inside, str(one.replacement or "")) for one in members]
            for group, members in step.changes._asdict().items()
        }
        | {"breaking": [one.name for one in step.changes.breaking]}
        for release, step in steps().items()
    }
    return {
        "names": base64.b64encode(packed_presence()).decode(),
        "name-changes": packed({"aliases": ALIASES, "changes": changes}),
    }


def _saved(matrix: Matrix) -> list[dict[str, Any]]:
    return [
        {
            "title": table.title,
            "readers": table.readers,
            "rows": [
                {
                    "writer": row.writer,
                    "label": row.label,
                    "cells": [
                        one and "/".join(one.key) for one in (row.written, *map(row.read.get, table.readers))
                    ],
                }
                for row in table.rows
            ],
        }
        for table in saved_tables(matrix.verdicts)
    ]
