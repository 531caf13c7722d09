"""Bounds the text that a cell prints, and takes this machine's paths out of it."""

from __future__ import annotations

import functools
import os
import sys

import tvm

HEAD_BYTES, TAIL_BYTES = 16_000, 32_000
PROBE_FOLDER = os.path.dirname(os.path.abspath(__file__))
TVM_FOLDER = os.path.dirname(os.path.abspath(tvm.__file__))


class Clipped:
    """Keeps the start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._head = b""
        self._tail = b""
        self._total = 0

    def add(self, data: bytes) -> None:
        self._total += len(data)
        room = HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:][-TAIL_BYTES:])[-TAIL_BYTES:]

    def text(self) -> str:
        lost = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{lost} bytes left out]\n".encode() if lost else b""
        return (self._head + gap + self._tail).decode("utf-8", "replace")


def clip(text: str) -> str:
    clipped = Clipped()
    clipped.add(text.encode("utf-8", "replace"))
    return clipped.text()


def scrub(text: str, case_folder: str, scratch: str) -> str:
    for path, name in ((case_folder, "<case>"), (PROBE_FOLDER, "<probe>"), (scratch, "<scratch>"), *_roots()):
        text = text.replace(path, name)
    return text


@functools.lru_cache(maxsize=None)
def _roots() -> list[tuple[str, str]]:
    roots = {sys.prefix: "<python>", sys.base_prefix: "<python>"}
    parent = os.path.dirname(TVM_FOLDER)
    if os.path.basename(parent) == "python":
        roots[os.path.dirname(parent)] = "<tvm>"
    roots.update({entry: "<site-packages>" for entry in [*sys.path, parent] if "/lib/python" not in entry})
    roots.update({entry: "<site-packages>" for entry in sys.path if entry.endswith("-packages")})
    roots.update({os.path.realpath(path): name for path, name in roots.items()})
    # A prefix as short as /usr names no machine, and would match inside other paths.
    named = [(path + "/", name + "/") for path, name in roots.items() if path.count("/") > 1]
    return sorted(named, key=lambda root: -len(root[0]))
