"""Helpers that tests of every area share."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "tvm_matrix"]
# One real build for each frontend.
RELAY_BUILD, RELAX_BUILD = "0.19-xtc", "0.27"


def environment(**extra):
    given = {name: str(value) for name, value in extra.items()}
    path = os.pathsep.join(filter(None, [str(ROOT / "matrix"), str(ROOT), given.get("PYTHONPATH")]))
    return {**os.environ, **given, "PYTHONPATH": path}


def tvm_matrix(*arguments, cwd=None, status=0, **env):
    """Run the command as a user would, and check its exit status unless `status` is None."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=cwd, env=environment(**env), capture_output=True, text=True
    )
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def write_case(folder, toml='title = "A case"', **files):
    """Keyword names stand for file names, as model_onnxtxt does for model.onnxtxt."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {"case_toml": toml, **files}.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(textwrap.dedent(text), encoding="utf-8")
    return folder


def read_cells(folder):
    """The cells of a results folder, by (case, build, frontend, target)."""
    cells = json.loads((folder / "results.json").read_text(encoding="utf-8"))["cells"]
    return {(cell["case"], cell["build"], cell["frontend"], cell["target"]): cell for cell in cells}
