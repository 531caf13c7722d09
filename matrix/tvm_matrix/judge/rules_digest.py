"""This module identifies the rules that judge cells, without the time that importing them takes."""

from functools import cache

from tvm_matrix.files import PACKAGE, code_digest, digest


@cache
def rules_digest() -> str:
    """Identifies all that a verdict depends on besides its observation: the rules and TVM's Python names."""
    tables = [*(PACKAGE / "catalog" / "names").iterdir(), *(PACKAGE / "names").glob("*.toml")]
    code = code_digest(*(PACKAGE / name for name in ("judge", "names", "model", "values.py")))
    return digest(code, *(path.read_bytes() for path in sorted(tables)))
