"""What every suite offers, and the cache through which its cases are frozen."""

import sys
from collections.abc import Collection
from functools import cache
from importlib.metadata import version
from typing import Protocol

from tvm_matrix.files import PACKAGE, code_digest, digest
from tvm_matrix.model import Case
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.store.cache import Cache


class Suite(Protocol):
    @property
    def name(self) -> str: ...

    def ids(self) -> list[str]:
        """Those that it can list quickly, to suggest from."""

    def matching(self, helper: Isolated, needle: str) -> list[Case]:
        """At least the cases whose id holds this text, which is in lower case."""

    def with_ids(self, helper: Isolated, ids: Collection[str]) -> list[Case]:
        """At least the cases that have these ids, less any that cannot be made."""


def frozen(helper: Isolated, content: object, function: str, *args: object, anew: bool = False) -> list[Case]:
    """What the function makes in the helper, or made before from the same content."""
    store, key = Cache("cases", list[Case]), digest(_freezer_digest(), content)
    cases = None if anew else store.get(key)
    if cases is None:
        cases = helper.call(function, *args)
        store.put(key, cases)
    return cases


@cache
def _freezer_digest() -> str:
    sources = ("suites", "onnx_tools", "model", "values.py", "typed_toml.py", "judge/numeric.py")
    code = code_digest(*(PACKAGE / name for name in sources))
    return digest(code, sys.version_info[:2], [version(name) for name in ("onnx", "onnxruntime", "numpy")])
