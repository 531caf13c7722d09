"""Helpers that call `scan` and `api` as users do."""

import json
from pathlib import Path

from typer.testing import CliRunner

from tvm_matrix.cli.app import app


def call(*arguments, status=0):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source.splitlines(keepends=True)} for source in sources]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "tvm.nd"}, *cells]})


def found(*paths, tvm="0.27"):
    rows = json.loads(call("scan", *paths, "--tvm", tvm, "--json", status=1).stdout)
    return [(row["file"], row["cell"], row["line"], row["name"]) for row in rows]
