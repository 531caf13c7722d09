"""Packs what the page needs only when a cell is opened, in chunks of rows."""

import re
from collections import defaultdict
from itertools import count
from typing import Any

from tvm_matrix.judge.messages import normalise
from tvm_matrix.model import CaseInfo, Cell, Expectation, Observation
from tvm_matrix.render.site import commands
from tvm_matrix.render.site.parts import packed
from tvm_matrix.render.site.previews import preview, previews_of
from tvm_matrix.render.site.speed import timing_lines
from tvm_matrix.render.site.table import Chunk
from tvm_matrix.results.matrix import Matrix

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_SECONDS = re.compile(rb'"seconds":\{[^{}]*\}')
_CELL_FIELDS = ("stage", "criteria", "signature", "mismatch", "caveat", "note", "cubin_bytes", "provenance")
# Logs repeat their lines from cell to cell, so a chunk numbers its distinct lines and stores each once.
_Lines = defaultdict[str, int]


def detail_chunk(matrix: Matrix, chunk: Chunk) -> str:
    lines: _Lines = defaultdict(count().__next__)
    rows = []
    for case, cells in chunk:
        observed, shown = matrix.observation_texts(case.id), dict[bytes, dict[str, Any]]()
        details = [one and _cell(*one) for one in cells]
        for one, found in zip(cells, details, strict=True):
            if one and found and (stored := observed.get((one[0].build, one[0].frontend, one[0].target))):
                # Most builds give the very same outputs or log, which are then read only once.
                if (key := _SECONDS.sub(b"", stored)) not in shown:
                    shown[key] = _observation(Observation.model_validate_json(stored), lines)
                found |= shown[key]
        rows.append({**_case(case, matrix.expectation(case.id)), "cells": details})
    text = "\n".join(lines)
    # The fences keep blank lines at either end, and with them the numbering.
    normalised = normalise(f"|\n{text}\n|")[2:-2]
    return packed({"rows": rows, "lines": _COLOUR.sub("", text), "normalised": normalised})


def _case(case: CaseInfo, expectation: Expectation | None) -> dict[str, Any]:
    found = {"command": commands.case_half(case), **case.model_dump(include={"note", "listing", "symptom"})}
    if expectation:
        found["reason"] = expectation.reason
        found["expected"] = preview(expectation.outputs)
        found["tolerance"] = f"rtol {expectation.rtol:g} and atol {expectation.atol:g}"
    return found


def _cell(cell: Cell, seconds: dict[str, float]) -> dict[str, Any]:
    found = {name: value for name in _CELL_FIELDS if (value := getattr(cell, name))}
    found["seconds"] = {stage: round(taken, 4) for stage, taken in seconds.items()}
    if cell.timing:
        found["timing"] = timing_lines(cell.timing)
    return found


def _observation(observation: Observation, lines: _Lines) -> dict[str, Any]:
    raised, simulation = observation.raised, observation.simulation
    texts = {
        "Exception": raised and f"{raised.type}: {raised.text}",
        "Signal": observation.signal,
        "Standard error": observation.stderr,
        "Standard output": observation.stdout,
        "Traceback": raised and raised.traceback,
    }
    log = [
        (name, [lines[line] for line in text.strip("\n").split("\n")])
        for name, text in texts.items()
        if text and text.strip()
    ]
    simulated = {"simulation": simulation.model_dump(exclude={"nudged"})} if simulation else {}
    return {"log": log, **previews_of(observation), **simulated}
