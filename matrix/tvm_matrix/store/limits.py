"""Limits on what a compressed file may expand to, checked before each line is parsed."""

import re
import struct
from collections.abc import Iterator
from itertools import accumulate
from typing import BinaryIO

from tvm_matrix.errors import BadInput

MAX_LINE_BYTES = 512 * 2**20
MAX_LINES = 1_000_000
MAX_LINE_VALUES = 1_000_000
MAX_NESTING = 32
# A real file may be of any size, so these two grow with it: a base, and so much for each of its bytes.
EXPANDED_BYTES, EXPANDED_PER_BYTE = 2**28, 100
VALUES, VALUES_PER_BYTE = 5_000_000, 20

_SKIPPABLE_FRAME = 0x184D2A50
_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def padding(expanded_bytes: int, file_bytes: int) -> bytes:
    """What keeps a file of our own within the limit, though its outputs are all zeros. zstd skips it."""
    lacking = (expanded_bytes - EXPANDED_BYTES) // EXPANDED_PER_BYTE + 1 - file_bytes
    return struct.pack("<II", _SKIPPABLE_FRAME, lacking) + bytes(lacking) if lacking > 0 else b""


class Allowance:
    """What one record may take. The files of an archive share one."""

    def __init__(self) -> None:
        self._file_bytes = self._lines = self._bytes = self._values = 0

    def lines(self, name: object, stream: BinaryIO, file_bytes: int) -> Iterator[bytes]:
        self._file_bytes += file_bytes
        for number, line in enumerate(iter(lambda: stream.readline(self._longest_line + 1), b""), 1):
            if limit := self._passed_by(line):
                raise BadInput(f"{name} is past the limit of {limit}, at line {number}.")
            yield line

    @property
    def _most_bytes(self) -> int:
        return EXPANDED_BYTES + EXPANDED_PER_BYTE * self._file_bytes

    @property
    def _longest_line(self) -> int:
        return min(MAX_LINE_BYTES, self._most_bytes - self._bytes)

    def _passed_by(self, line: bytes) -> str | None:
        opened = line.count(b"[") + line.count(b"{")
        values = opened + line.count(b",")
        self._lines += 1
        self._bytes += len(line)
        self._values += values
        if len(line) > MAX_LINE_BYTES:
            return f"{MAX_LINE_BYTES >> 20} MiB for one line"
        if self._bytes > self._most_bytes:
            return f"{self._most_bytes >> 20} MiB when it is expanded"
        if self._lines > MAX_LINES:
            return f"{MAX_LINES:,} lines"
        if values > MAX_LINE_VALUES:
            return f"{MAX_LINE_VALUES:,} values on one line"
        if self._values > (most := VALUES + VALUES_PER_BYTE * self._file_bytes):
            return f"{most:,} values"
        if opened > MAX_NESTING and _nesting(line) > MAX_NESTING:
            return f"{MAX_NESTING} levels of nesting"
        return None


def _nesting(line: bytes) -> int:
    if line.count(b'"') > 4 * MAX_LINE_VALUES:
        raise ValueError("a line is not JSON")
    brackets = _TEXT.sub(b"", line).translate(None, _NOT_BRACKETS)
    return max(accumulate(map(_STEP.__getitem__, brackets)), default=0)
