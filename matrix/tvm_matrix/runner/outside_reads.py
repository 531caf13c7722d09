"""Tells when a case's Python may read what its digest does not cover, so that no cached cell is trusted."""

import ast
import re
import sys
from functools import lru_cache

# A cell has an empty folder and none of the host's variables, so it can reach a file only by such a path.
_PATH = re.compile(r"""^(/|\.\.|~\w*)$|(^|[\s=:,'"])(/|\.\./|~\w*/|file:///)[\w.{%]""")
# An attached install's fingerprint covers these, but not a module that only the case imports.
_WATCHED = frozenset({"tvm", "tvm_ffi", "numpy", "onnx", "torch", "casekit", *sys.stdlib_module_names})


# All the tests of a file ask about the same source.
@lru_cache(maxsize=64)
def may_read_outside(source: str, attached: bool) -> bool:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return True
    written = {path for node in nodes if isinstance(node, ast.Call) for path in _paths_written(node)}
    constants = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in written)
    texts = (value for value in constants if isinstance(value, str))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return any(_PATH.search(text) for text in texts) or (
        attached and any(module.partition(".")[0] not in _WATCHED for module in modules)
    )


def _paths_written(call: ast.Call) -> list[ast.expr]:
    match call:
        case ast.Call(func=ast.Name("open"), args=[path, ast.Constant("w" | "wb" | "a" | "ab"), *_]):
            return [path]
        case ast.Call(func=ast.Attribute(ast.Call(args=paths), "write_text" | "write_bytes" | "touch")):
            return paths
    return []
