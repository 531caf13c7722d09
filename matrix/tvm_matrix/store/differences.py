"""Stores outputs as their difference from the expected ones, which every build's file would otherwise repeat.

A tensor's `data` becomes "=" where the two are equal, and "^" before the XOR of their bytes where they are
equally long. Rounding leaves most of those bits zero.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable

from tvm_matrix.model import Expectation, Observation, Tensor


def packed(seen: Observation, expectation: Expectation) -> Observation:
    def pack(data: str, expected: str) -> str:
        if data == expected:
            return "="
        return f"^{_xor(data, expected)}" if len(b64decode(data)) == len(b64decode(expected)) else data

    return _with_data(seen, expectation, pack)


def unpacked(seen: Observation, expectation: Expectation) -> Observation:
    def unpack(data: str, expected: str) -> str:
        return expected if data == "=" else _xor(data[1:], expected) if data.startswith("^") else data

    return _with_data(seen, expectation, unpack)


def _with_data(seen: Observation, expectation: Expectation, change: Callable[[str, str], str]) -> Observation:
    if not seen.outputs or not expectation.outputs:
        return seen
    outputs = list(seen.outputs)
    for index, (got, wanted) in enumerate(zip(seen.outputs, expectation.outputs, strict=False)):
        if isinstance(got, Tensor) and isinstance(wanted, Tensor):
            outputs[index] = got.model_copy(update={"data": change(got.data, wanted.data)})
    return seen.model_copy(update={"outputs": tuple(outputs)})


def _xor(one: str, other: str) -> str:
    first, second = b64decode(one), b64decode(other)
    if len(first) != len(second):
        raise ValueError("an output does not fit the expected one")
    return b64encode((int.from_bytes(first) ^ int.from_bytes(second)).to_bytes(len(first))).decode()
