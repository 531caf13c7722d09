"""The flags, sessions and stored defaults of commit 4e354d4 still hold. released.json lists them."""

import ast
import json
from pathlib import Path

import pytest
import typer

from tests.support import ROOT
from tvm_matrix import model
from tvm_matrix.cli.app import app

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())


@pytest.mark.parametrize("name", RELEASED["flags"])
def test_a_command_keeps_its_flags_and_their_defaults(name):
    command = typer.main.get_command(app).commands[name]
    flags = {flag: str(one.default or "") for one in command.params for flag in one.opts}
    assert RELEASED["flags"][name].items() <= flags.items()


@pytest.mark.parametrize("name", RELEASED["defaults"])
def test_a_stored_field_keeps_its_default(name):
    # A stored record leaves defaults out, so a reader must put back the very same.
    defaults = {key: repr(field.default) for key, field in getattr(model, name).model_fields.items()}
    assert RELEASED["defaults"][name].items() <= defaults.items()


def test_every_session_is_there():
    body = ast.parse((ROOT / "noxfile.py").read_text()).body
    assert set(RELEASED["sessions"]) <= {node.name for node in body if isinstance(node, ast.FunctionDef)}
