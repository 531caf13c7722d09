"""A caveat is only for what a user of upstream's release would not meet, in stored results too."""

import json

import pytest

from tests import made
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.interface.running import load
from tvm_matrix.model import Caveat
from tvm_matrix.results.published import PUBLISHED

NUMPY = "This build's numpy 2.4 refuses a conversion that numpy 1 accepts. 0.24 has the same line."
HSINH = "TVM defines hsinh only for CUDA before 12.8, and this build has 13.0."
FFI = "With apache-tvm-ffi 0.1.16, saving a constant as JSON crashes. It works with 0.1.14.post0."
CAST = "Here a cast from float64 to float16 calls the system's libgcc 12, whose calling convention differs."
STORED = [
    ("0.25", NUMPY, False),
    ("0.25", HSINH, False),
    ("mine", FFI, False),
    ("0.10", CAST, False),
    ("0.9-hhb", CAST, False),
    ("0.22", CAST, True),
    ("0.25", "We patched this build.", True),
]


@pytest.mark.parametrize(("name", "text", "stands"), STORED)
def test_stored_observations_are_judged_without_a_withdrawn_caveat(tmp_path, name, text, stands):
    # A copy is not validated, so the file gets the caveat as an earlier release wrote it.
    build = made.build(name).model_copy(update={"caveats": (Caveat(text=text),)})
    results = load(made.saved(tmp_path, {f"a {name}": "error"}, [build]))
    assert (bool(results.builds[0].caveats), bool(results.cells[0].caveat)) == (stands, stands)


@pytest.mark.parametrize(("name", "text", "stands"), STORED)
def test_a_bare_results_file_loses_it_too(tmp_path, name, text, stands):
    file = made.bare(tmp_path / "run", {f"a {name}": "error"}) / "results.json"
    document = json.loads(file.read_text())
    document["cells"][0]["caveat"] = text
    file.write_text(json.dumps(document))
    assert bool(load(file.parent).cells[0].caveat) == stands


def test_upstreams_own_binaries_have_no_fault_of_a_build():
    binaries = {name for name, build in catalog().items() if build.kind == "official" and build.source}
    assert "0.25" in binaries
    assert not [name for name in binaries if catalog()[name].caveats]
    recorded = json.loads((PUBLISHED / "archive.json").read_text())["builds"]
    assert not [build["id"] for build in recorded if build["id"] in binaries and "caveats" in build]
