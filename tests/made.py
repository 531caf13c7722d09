"""Records with chosen outcomes, judged by the real rules, and the command run in this process."""

import json

import numpy as np
from typer.testing import CliRunner

from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.cli.app import app
from tvm_matrix.comparing.comparison import compare
from tvm_matrix.comparing.sides import sides_of
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.errors import MatrixError
from tvm_matrix.files import digest
from tvm_matrix.model import (
    BuildInfo,
    CaseInfo,
    CellKey,
    ColumnKey,
    Entry,
    Expectation,
    Observation,
    Raised,
    Record,
    Row,
    as_json,
)
from tvm_matrix.output.report import write_observations
from tvm_matrix.results.matrix import matrix_from, matrix_of
from tvm_matrix.store.output_folder import writing_to
from tvm_matrix.values import to_tensor


def outputs(*numbers):
    return (to_tensor(np.array(numbers, dtype="float32")),)


def raised(text, stage="import", type="ValueError"):
    return Observation(ending="raised", stage=stage, raised=Raised(type=type, text=text))


SEEN = {
    "pass": Observation(ending="returned", stage="compare", outputs=outputs(1)),
    "wrong": Observation(ending="returned", stage="compare", outputs=outputs(2)),
    "error": raised("The shapes do not match"),
    "unsupported": raised("The following operators are not supported for frontend ONNX: Relu"),
    "crash": Observation(ending="signal", stage="run", signal="SIGSEGV"),
    "timeout": Observation(ending="timeout", stage="compile", detail="60 s"),
    "compiled": Observation(ending="compiled", stage="compile", cubin_bytes=100),
    "n/a": Observation(ending="absent", detail="This release has no tvmc."),
    "not-run": Observation(ending="unavailable", detail="There is no binary."),
    "broken": Observation(ending="harness", detail="The disk is full."),
}


def build(name, **fields):
    known = {"version": f"{name}.0", "backend": "local", "install": digest(name), "frontends": ("relax",)}
    return BuildInfo(id=name, **{**known, **fields})


def case(name, **fields):
    return CaseInfo(id=name, **{"suite": "s", "digest": digest(name), "operators": ("Relu",), **fields})


def record(cells, builds=(), cases=(), **fields):
    """`cells` maps "CASE BUILD [FRONTEND [TARGET]]", or such a tuple, to an outcome or an observation."""
    observations = {}
    for key, seen in cells.items():
        parts = key.split() if isinstance(key, str) else key
        observations[CellKey(*parts, *("relax", "cpu")[len(parts) - 2 :])] = (
            SEEN[seen] if isinstance(seen, str) else seen
        )
    keys = [*observations, *fields.get("pending", ())]
    infos = {key.case: case(key.case) for key in keys} | {info.id: info for info in cases}
    return Record(
        builds={key.build: build(key.build) for key in keys} | {info.id: info for info in builds},
        cases=infos,
        expectations=dict.fromkeys(infos, Expectation(outputs=outputs(1))),
        observations=observations,
        **fields,
    )


def written(write, path, matrix, **options):
    """Calls one of the product's writers, which take an opened output folder. A record is judged first."""
    with writing_to(path, "run") as folder:
        return write(folder, matrix_of(matrix) if isinstance(matrix, Record) else matrix, **options)


def matrix_with(results, record=None):
    """A matrix with these very verdicts, and with the logs and expectations of the record."""
    record, entries = record or Record({}, {}, {}, {}), {case.id: {} for case in results.cases}
    for cell in results.cells:
        entry = Entry.of(record.observations.get(cell.key))._replace(cell=cell, final=True)
        entries[cell.case][ColumnKey(*cell.key[1:])] = entry
    expected = {name: as_json(expectation) for name, expectation in record.expectations.items()}
    cases = sorted(results.cases, key=lambda case: case.id)
    rows = (Row(case, expected.get(case.id), entries[case.id]) for case in cases)
    return matrix_from({build.id: build for build in results.builds}, rows)


def saved(folder, *arguments, **fields):
    written(write_observations, folder, record(*arguments, **fields))
    return folder


def bare(folder, cells, **header):
    """A folder with only the fields of results.json that the stable interface promises."""
    keys = [key.split() for key in cells]
    document = {
        "format": 1,
        "builds": [
            {"id": name, "version": f"{name}.0", "backend": "local"} for name in {key[1]: 0 for key in keys}
        ],
        "cases": [{"id": name, "suite": "s", "report": None} for name in {key[0]: 0 for key in keys}],
        "cells": [
            {
                **dict(zip(CellKey._fields, [*key, *("relax", "cpu")[len(key) - 2 :]], strict=True)),
                "outcome": outcome,
                "stage": None,
                "grade": None,
            }
            for key, outcome in zip(keys, cells.values(), strict=True)
        ],
        **header,
    }
    folder.mkdir(parents=True)
    (folder / "results.json").write_text(json.dumps(document))
    return folder


def compared(made, old="0.25", new="0.26"):
    sides = sides_of(matrix_of(made))
    return compare(sides[old], sides[new])


def launch(path, name):
    """A stand-in for a developer's interpreter, which can be pointed at another TVM."""
    python = LocalBackend().provision(select_builds([name])[0], None, print).python
    path.write_text(f'#!/bin/sh\nexec {python} "$@"\n')
    path.chmod(0o755)
    return path


def command(*arguments, status=0):
    """Returns all that the command printed. With a `status` of None, any is accepted."""
    try:
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        code, text = result.exit_code, result.output
    except MatrixError as error:
        code, text = error.exit_code, str(error)
    assert status in (None, code), text
    return text
