"""Listing an installation's names by importing it."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.names import ask
from tests.support import RELAX_BUILD, environment
from tvm_matrix.names.inventory import Entry, Inventory
from tvm_matrix.names.shipped import releases

RUNS = "open('ran', 'a').write(__name__)\n"
# No real build can show that a script was left alone, since running one would start a server.
PACKAGE = {
    "__init__.py": "from .ops import *",
    "ops.py": "globals()['made' + 'Late'] = lambda x, axis=0: x",
    "needs_torch.py": "import absent_package\nclass Net(absent_package.Module):\n def forward(self, x): ...",
    "tool.py": "def main(): ...\nif __name__ == '__main__':\n main()",
    "__main__.py": RUNS,
    "exec/__init__.py": "",
    "exec/rpc_server.py": RUNS + "def main(args): ...",
    "tune.py": RUNS + "ARGS = parser.parse_args()",
    "serve.py": RUNS + "rpc.Server('0.0.0.0')",
    "contrib/__init__.py": "",
    "contrib/test_it.py": RUNS,
    "contrib/tests/__init__.py": RUNS,
    "contrib/tests/helper.py": RUNS,
    "web/build.py": RUNS,
}


def test_modules_are_imported_and_programs_are_only_read(tmp_path):
    for name, source in PACKAGE.items():
        Path(tmp_path, "tvm", name).parent.mkdir(parents=True, exist_ok=True)
        Path(tmp_path, "tvm", name).write_text(source)
    code = "import json; from tvm_matrix.probe import names; print(json.dumps(names.entries()))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment())
    names = Inventory(
        "made", "imported", "", {home: Entry(*one) for home, one in json.loads(printed).items()}
    )
    assert not (tmp_path / "ran").exists()
    assert names.entry("tvm.madeLate").signature == "x, axis="
    assert names.entry("tvm.needs_torch.Net.forward").signature == "x"
    assert names.entry("tvm.tool.main").signature == ""
    assert names.has("tvm.exec.rpc_server.main") and names.has("tvm.tune.ARGS")
    assert names.has("tvm.exec.rpc_server.other") is False


@pytest.mark.tvm
def test_the_shipped_inventory_agrees_with_the_wheel():
    chance, inventory = random.Random(0), releases()[RELAX_BUILD]
    reply = ask(RELAX_BUILD, chance.sample(sorted(releases()["0.21"].uses), 300), chance, modules=10)
    answers = {name: answer for name, answer in reply["answers"].items() if isinstance(answer, bool)}
    assert min(sum(answers.values()), len(answers) - sum(answers.values())) > 50
    truth = answers | dict.fromkeys(reply["found"], True)
    assert sum(bool(inventory.has(name)) != there for name, there in truth.items()) <= 0.02 * len(truth)
