"""This module sets outputs against each oracle's reading, and leaves out what ONNX does not define."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tvm_matrix.judge.numeric import ToleranceOf, differences, mismatches
from tvm_matrix.model import Draw, Mismatch, Reading, Tensor, Value
from tvm_matrix.values import to_array, to_tensor


class Compared(NamedTuple):
    """One output beside a reading of it. Undefined places hold the expected values in both."""

    wanted: Value
    got: Value
    mismatches: list[Mismatch]
    # The part of the output's values that this reading defines.
    defined: float = 1


def compare_draw(draw: Draw, actual: Sequence[Value], tolerance_of: ToleranceOf) -> Iterator[Compared]:
    """Compares each output with the reading that suits it best, which is the first if none does."""
    if len(actual) != len(draw.outputs):
        yield Compared(None, None, list(mismatches(draw.outputs, actual, tolerance_of)))
        return
    for index, got in enumerate(actual):
        found = (_compare(reading, index, got, tolerance_of) for reading in (draw, *draw.others))
        yield min(found, key=_distance)


def draw_mismatches(draw: Draw, actual: Sequence[Value], tolerance_of: ToleranceOf) -> list[Mismatch]:
    return [mismatch for one in compare_draw(draw, actual, tolerance_of) for mismatch in one.mismatches]


def _distance(compared: Compared) -> tuple[bool, bool, float]:
    other_form = any(mismatch.aspect not in ("values", "rounding") for mismatch in compared.mismatches)
    return other_form, bool(compared.mismatches), -compared.defined


def _compare(reading: Reading, index: int, got: Value, tolerance_of: ToleranceOf) -> Compared:
    wanted, defined = reading.outputs[index], 1.0
    places = next((places for places in reading.undefined if places.output == index), None)
    if places and places.mask is None:
        return Compared(got, got, [], defined=0)
    if (
        places
        and places.mask
        and isinstance(wanted, Tensor)
        and isinstance(got, Tensor)
        and (wanted.dtype, wanted.shape) == (got.dtype, got.shape)
    ):
        mask = to_array(places.mask)
        got, defined = to_tensor(np.where(mask, to_array(wanted), to_array(got))), 1 - float(mask.mean())
    return Compared(wanted, got, list(differences(index, wanted, got, tolerance_of)), defined)
