"""The tutorials' commands run and print what is shown, and the docs' links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import RELAX_BUILD, RELAY_BUILD, ROOT, tvm_matrix
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.tvm
@pytest.mark.parametrize("user", ["release", "triage", "upgrade"])
def test_a_tutorial_can_be_followed(user, tmp_path):
    page = (ROOT / "docs" / f"tutorial-{user}.md").read_text(encoding="utf-8")
    commands = 0
    for block in FENCED.finditer(page):
        if block[1] != "console":
            name = re.findall(r"`(\w+\.(?:py|onnxtxt))`", page[: block.start()])[-1]
            (tmp_path / name).write_text(block[2])
            continue
        for step in f"\n{block[2]}".split("\n$ ")[1:]:
            command, *shown = step.splitlines()
            printed = output_of(shlex.split(command), tmp_path)
            for line in shown:
                assert re.search(".*".join(map(re.escape, line.split("…"))), printed), f"{line}\n{printed}"
            commands += 1
    assert commands >= 3


@pytest.mark.tvm
@pytest.mark.parametrize(
    ("block", "build", "trials"),
    [(0, RELAY_BUILD, 0), (1, RELAX_BUILD, 0), pytest.param(1, RELAX_BUILD, 2, marks=pytest.mark.long)],
)
def test_the_deploy_script_and_its_port_give_the_right_output(block, build, trials, tmp_path):
    page = (ROOT / "docs" / "leaving-relay.md").read_text(encoding="utf-8")
    script = [found[2] for found in FENCED.finditer(page) if found[1] == "python"][block]
    (tmp_path / "deploy.py").write_text(script.replace("TRIALS = 8", f"TRIALS = {trials}"))
    graph = "g (float[4, 4] x) => (float[4, 4] y) { p = MatMul(x, x)\n y = Relu(p) }"
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {graph}'), tmp_path / "model.onnx"
    )
    np.save(tmp_path / "x", x := np.arange(-8, 8, dtype="float32").reshape(4, 4))
    installed = LocalBackend().provision(catalog()[build], None, print)
    env = {**installed.env, "HOME": str(tmp_path), "TOPHUB_LOCATION": "NONE"}
    subprocess.run([installed.python, "deploy.py"], cwd=tmp_path, env=env, check=True, capture_output=True)
    assert np.load(tmp_path / "y.npy").tolist() == np.maximum(x @ x, 0).tolist()
    if trials:
        assert len((tmp_path / "tuning/database_tuning_record.json").read_text().splitlines()) == trials


def output_of(command, folder):
    program, *arguments = command
    if program == "cat":
        return (folder / arguments[0]).read_text(encoding="utf-8")
    assert program == "tvm-matrix"
    # With no engine the builds run locally, and no test pulls an image.
    no_engine = f"unix://{folder}/no.sock"
    status = 1 if arguments[0] == "scan" else 0
    return tvm_matrix(*arguments, cwd=folder, status=status, DOCKER_HOST=no_engine, COLUMNS=200).stdout


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))
    ):
        yield Path(page.parent, path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_the_readme_links_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target for target, _ in links(readme)} == {readme}
