"""This module finds the names that Python gets from TVM's C++ and Cython at import time."""

import re
from collections import defaultdict
from pathlib import Path

_FUNCTION = re.compile(r'(?:REGISTER\w*|_DEF\w*|\.def\w*)\(\s*"(\w+(?:\.\w+)+)"')
_TYPE_KEY = re.compile(r'DECLARE_OBJECT_INFO\w*\(\s*"([\w.]+)",\s*(\w+)')
_FIELDS = re.compile(r"ObjectDef<(\w+)>\(([^;]*);")
_FIELD = re.compile(r'\.def_(?:ro|rw|static)\(\s*"(\w+)"')
_CYTHON = re.compile(r"^(?:cdef )?class (\w+(?:\(\w*\))?):|^( {4})?(?:def|property) (\w+)", re.MULTILINE)


class Native:
    def __init__(self, source: Path) -> None:
        self._functions: dict[str, list[str]] = defaultdict(list)
        self._classes: dict[str, set[str]] = defaultdict(set)
        self._fields: dict[str, list[str]] = defaultdict(list)
        files = sorted(
            path
            for top in ("include", "src")
            for end in ("h", "cc")
            for path in source.glob(f"{top}/**/*.{end}")
        )
        self.found = bool(files)
        for path in files:
            text = path.read_text("utf-8", "replace")
            for name in _FUNCTION.findall(text):
                prefix, _, last = name.rpartition(".")
                self._functions[prefix].append(last)
            for key, node in _TYPE_KEY.findall(text):
                self._classes[key].add(node)
            for node, definition in _FIELDS.findall(text):
                self._fields[node] += _FIELD.findall(definition)

    def functions(self, prefix: str) -> list[str]:
        return self._functions.get(prefix.removeprefix("tvm."), [])

    def fields(self, type_key: str) -> list[str]:
        return [field for node in sorted(self._classes.get(type_key, ())) for field in self._fields[node]]


def cython_outline(package: Path) -> str:
    """Returns Python source with the classes, methods and functions of a package's Cython files."""
    lines = []
    for path in sorted(package.rglob("*.pxi")):
        in_class = False
        for header, indent, name in _CYTHON.findall(path.read_text("utf-8", "replace")):
            if header:
                lines.append(f"class {header}:\n    pass")
            elif in_class or not indent:
                lines.append(f"{indent}def {name}(*args, **keywords): ...")
            in_class = bool(header or (indent and in_class))
    return "\n".join(lines)
