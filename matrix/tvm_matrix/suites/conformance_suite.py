"""ONNX's node tests as a suite, in editions. `conformance` makes the cases."""

import contextlib
from collections.abc import Collection

from tvm_matrix.errors import MatrixError
from tvm_matrix.model import Case
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.suites.suite import frozen

EDITIONS = ("1.12", "1.24")


class ConformanceSuite:
    name = "conformance"

    def ids(self) -> list[str]:
        return []

    def matching(self, helper: Isolated, needle: str) -> list[Case]:
        named = [edition for edition in EDITIONS if f"/{edition}" in needle or f"{edition}/" in needle]
        return [case for edition in named or EDITIONS for case in _edition(helper, edition)]

    def with_ids(self, helper: Isolated, ids: Collection[str]) -> list[Case]:
        cases = []
        for edition in EDITIONS:
            if any(name.startswith(f"{self.name}/{edition}/") for name in ids):
                with contextlib.suppress(MatrixError):
                    cases += _edition(helper, edition)
        return cases


def _edition(helper: Isolated, edition: str) -> list[Case]:
    return frozen(helper, edition, "tvm_matrix.suites.conformance:freeze_edition", edition)
