"""This module keeps cases that were made, for as long as the code that makes them stays the same."""

import sys
from functools import cache
from importlib.metadata import version

from tvm_matrix.files import PACKAGE, code_digest, digest
from tvm_matrix.model import Case
from tvm_matrix.store.cache import Cache


def cached(content: object) -> list[Case] | None:
    return Cache("cases", list[Case]).get(digest(_freezer_digest(), content))


def remember(content: object, cases: list[Case]) -> list[Case]:
    Cache("cases", list[Case]).put(digest(_freezer_digest(), content), cases)
    return cases


@cache
def _freezer_digest() -> str:
    sources = ("suites", "programs", "onnx_tools", "model", "values.py", "typed_toml.py", "judge/numeric.py")
    code = code_digest(*(PACKAGE / name for name in sources))
    return digest(code, sys.version_info[:2], [version(name) for name in ("onnx", "onnxruntime", "numpy")])
