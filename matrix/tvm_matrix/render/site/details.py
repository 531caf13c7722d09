"""What the page needs only when a cell is opened, in compressed chunks of rows."""

import base64
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from pydantic_core import to_json

from tvm_matrix.judge.messages import normalise
from tvm_matrix.model import CaseInfo, Cell, ColumnKey, Expectation, Observation
from tvm_matrix.render.site import commands
from tvm_matrix.render.site.previews import preview, previews_of
from tvm_matrix.render.site.speed import timing_lines
from tvm_matrix.render.site.table import Table
from tvm_matrix.results.matrix import Matrix

_CELLS_PER_CHUNK = 2000
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_CELL_FIELDS = ("stage", "criteria", "signature", "mismatch", "caveat", "note", "cubin_bytes", "provenance")
# Logs repeat their lines from cell to cell, so a chunk numbers its distinct lines and stores each once.
_Lines = defaultdict[str, int]


def rows_per_chunk(table: Table) -> int:
    return max(1, _CELLS_PER_CHUNK // max(1, len(table.columns)))


def detail_chunks(table: Table, matrix: Matrix) -> Iterator[str]:
    size = rows_per_chunk(table)
    for start in range(0, len(table.cases), size):
        lines: _Lines = defaultdict(count().__next__)
        rows = [
            {
                **_case(case, row.expectation),
                "cells": [
                    cell and _cell(cell, row.entries[ColumnKey(*cell.key[1:])].observation, lines)
                    for cell in cells
                ],
            }
            for case, cells in zip(table.cases[start : start + size], table.rows[start:], strict=False)
            if (row := matrix.row(case.id))
        ]
        text = "\n".join(lines)
        # The fences keep blank lines at either end, and with them the numbering.
        normalised = normalise(f"|\n{text}\n|")[2:-2]
        yield packed({"rows": rows, "lines": _COLOUR.sub("", text), "normalised": normalised})


def packed(data: object) -> str:
    """Base64 of deflated JSON, which `unpack` in scripts/data.js reads."""
    return base64.b64encode(zlib.compress(to_json(data, inf_nan_mode="null"), level=1)).decode()


def _case(case: CaseInfo, expectation: Expectation | None) -> dict[str, Any]:
    found: dict[str, Any] = {"command": commands.case_half(case), "note": case.note}
    if case.listing:
        found["listing"] = case.listing
    if case.symptom:
        found["symptom"] = case.symptom
    if expectation:
        found["reason"] = expectation.reason
        found["expected"] = preview(expectation.outputs)
        found["tolerance"] = f"rtol {expectation.rtol:g} and atol {expectation.atol:g}"
    return found


def _cell(cell: Cell, observation: Observation | None, lines: _Lines) -> dict[str, Any]:
    found = {name: value for name in _CELL_FIELDS if (value := getattr(cell, name))}
    found["seconds"] = {stage: round(seconds, 4) for stage, seconds in cell.seconds.items()}
    if cell.timing:
        found["timing"] = timing_lines(cell.timing)
    if observation:
        found["log"] = [
            (name, [lines[line] for line in text.strip("\n").split("\n")])
            for name, text in _log(observation)
            if text.strip()
        ]
        found |= previews_of(observation)
        if observation.simulation:
            found["simulation"] = observation.simulation.model_dump(exclude={"nudged"})
    return found


def _log(observation: Observation) -> Iterator[tuple[str, str]]:
    if raised := observation.raised:
        yield "Exception", f"{raised.type}: {raised.text}"
    if observation.signal:
        yield "Signal", observation.signal
    yield "Standard error", observation.stderr
    yield "Standard output", observation.stdout
    if raised:
        yield "Traceback", raised.traceback
