"""The tables of kinds, and the digests that published results and users' baselines hold."""

import pytest

from tvm_matrix.model import KIND_TRAITS
from tvm_matrix.programs.kinds import KINDS, freeze_folder, outline_folder
from tvm_matrix.suites.discover import BUILT_IN
from tvm_matrix.suites.select import select_cases

# As the release 4e354d4 gave them.
DIGESTS = {
    "onnx": ("bugs/control-add", "0469c5d49de24b07204fc38e7b2634b6"),
    "python": ("ops/softmax", "0ffcc4dbe19cf5bf1460fe2cb116a30c"),
    "script": ("bugs/tune-flops-of-packed-call", "8cfb0fc1e5212feb8662284d53140257"),
    "torch": ("pytorch/activations+script", "ae53f74bd6a22249b2f3076c8bdd51b6"),
    "saved": ("saved/library/write", "701ad0181a744e90e38a0a0b9bbac476"),
}


@pytest.mark.parametrize("kind", [kind for kind, traits in KIND_TRAITS.items() if not traits.is_a_test])
def test_a_case_of_each_kind_keeps_its_digest(kind):
    name, digest = DIGESTS[kind]
    (case,) = (case for case in select_cases([name.partition("/")[0]], name) if case.info.id == name)
    assert (case.info.kind, case.info.digest) == (kind, digest)


@pytest.mark.parametrize("kind", KINDS)
def test_an_outline_has_the_cells_of_the_case(kind):
    name = DIGESTS[kind][0].partition("+")[0]
    outlined, frozen = (
        [(case.info.id, case.info.frontends, case.program.targets) for case in make(BUILT_IN / name, name)]
        for make in (outline_folder, freeze_folder)
    )
    assert outlined == frozen
