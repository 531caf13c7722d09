"""Limits on what a compressed file may expand to, so that a small file cannot take the machine's memory.

A reader checks them before it parses each line. A writer keeps to them by `fits` and `padding`.
"""

import re
import struct
from collections.abc import Iterator
from itertools import accumulate
from typing import BinaryIO

from tvm_matrix.errors import BadInput

MAX_LINE_BYTES = 512 * 2**20
MAX_LINE_VALUES = 1_000_000
MAX_NESTING = 32
# A real file may be of any size, so these two grow with it: a base, and so much for each of its bytes.
EXPANDED_BYTES, EXPANDED_PER_BYTE = 2**28, 100
VALUES, VALUES_PER_BYTE = 5_000_000, 20

_SKIPPABLE_FRAME = 0x184D2A50
_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


class Allowance:
    """What the files of one folder may expand to, and how much of that they have taken."""

    def __init__(self) -> None:
        self._file_bytes = self._bytes = self._values = 0

    def lines(self, name: object, stream: BinaryIO, file_bytes: int) -> Iterator[bytes]:
        self._file_bytes += file_bytes
        most_bytes = EXPANDED_BYTES + EXPANDED_PER_BYTE * self._file_bytes
        most_values = VALUES + VALUES_PER_BYTE * self._file_bytes
        number = 0
        while line := stream.readline(min(MAX_LINE_BYTES, most_bytes - self._bytes) + 1):
            number += 1
            self.count(line)
            limit = _limit_passed_by(line)
            if self._bytes > most_bytes:
                limit = f"{most_bytes >> 20} MiB when it is expanded"
            elif self._values > most_values:
                limit = f"{most_values:,} values"
            if limit:
                raise BadInput(f"{name} is past the limit of {limit}, at line {number}.")
            yield line

    def count(self, line: bytes) -> None:
        self._bytes += len(line)
        self._values += _values(line)

    def padding(self, file_bytes: int, is_alone: bool) -> bytes:
        """Bytes that zstd skips, which keep a file of the counted lines within the limits.

        The files of an archive share one base, so only a file that `is_alone` may count on it.
        """
        base_bytes, base_values = (EXPANDED_BYTES, VALUES) if is_alone else (0, 0)
        needed = max(
            (self._bytes - base_bytes) // EXPANDED_PER_BYTE, (self._values - base_values) // VALUES_PER_BYTE
        )
        lacking = needed + 1 - file_bytes
        return struct.pack("<II", _SKIPPABLE_FRAME, lacking) + bytes(lacking) if lacking > 0 else b""


def fits(document: bytes) -> bool:
    """Whether a reader takes a line that holds this JSON, with room to spare for the rest of the line."""
    return _limit_passed_by(document, share=0.9) is None


def _values(line: bytes) -> int:
    return line.count(b"[") + line.count(b"{") + line.count(b",")


def _limit_passed_by(line: bytes, share: float = 1) -> str | None:
    if len(line) > MAX_LINE_BYTES * share:
        return f"{MAX_LINE_BYTES >> 20} MiB for one line"
    if len(line) > MAX_LINE_VALUES * share and _values(line) > MAX_LINE_VALUES * share:
        return f"{MAX_LINE_VALUES:,} values on one line"
    if line.count(b"[") + line.count(b"{") > MAX_NESTING * share and _nesting(line) > MAX_NESTING * share:
        return f"{MAX_NESTING} levels of nesting"
    return None


def _nesting(line: bytes) -> float:
    if line.count(b'"') > 4 * MAX_LINE_VALUES:
        return float("inf")
    brackets = _TEXT.sub(b"", line).translate(None, _NOT_BRACKETS)
    return max(accumulate(map(_STEP.__getitem__, brackets)), default=0)
