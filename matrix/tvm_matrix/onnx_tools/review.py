"""This module reviews a model for what onnxruntime alone would get wrong. Call it in an `Isolated` helper."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx
import onnx.inliner

from tvm_matrix.model import Reading, UndefinedPlaces
from tvm_matrix.onnx_tools import runtimes
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.hearing import Hearing, agree
from tvm_matrix.onnx_tools.onnx_weights import read_weight
from tvm_matrix.onnx_tools.walking import Known, Walk
from tvm_matrix.values import to_tensor, to_value


class Review(NamedTuple):
    # None if the walk did not reach the outputs.
    reading: Reading | None
    # The readings of oracles that disagree, where the specification does not settle it.
    others: tuple[Reading, ...]
    notes: tuple[str, ...]
    # Whether onnxruntime's run of the whole model would be wrong, undefined or fatal.
    overrules: bool
    may_refuse: bool
    derailed: bool
    # After a strict review, this says why the values are not settled, if they are not.
    unspecified: str | None


def review(specimen: Specimen, second_opinions: bool, strict: bool) -> Review:
    hearing = Hearing("onnxruntime" if second_opinions else None, strict=strict)
    walk, outputs = _walked(specimen, hearing)
    notes = [*hearing.corrections]
    open_ended = outputs is None or any(known.shapeless or known.mask is not None for known in outputs)
    if walk.undefined and (open_ended or walk.may_refuse):
        notes.append(
            f"ONNX does not define {'; nor '.join(walk.undefined)}. What depends on that is not judged."
        )
    overrules = bool(notes)
    others = []
    for dissenter in sorted(hearing.dissenters) if outputs else []:
        _, theirs = _walked(specimen, Hearing(dissenter))
        if theirs and outputs and not all(map(_alike, outputs, theirs)):
            others.append(_reading(theirs))
    if others:
        notes += hearing.unsettled
    reading = _reading(outputs) if outputs else None
    silence = next(iter(hearing.silences), "Only onnxruntime can run it." if strict and not reading else None)
    return Review(reading, tuple(others), tuple(notes), overrules, walk.may_refuse, walk.derailed, silence)


def _walked(specimen: Specimen, hearing: Hearing) -> tuple[Walk, list[Known] | None]:
    walk = Walk(specimen.model, hearing)
    # An invalid model raises anything here, and onnxruntime says better what is wrong with it.
    with contextlib.suppress(Exception):
        if specimen.model.functions:
            walk.model = onnx.inliner.inline_local_functions(specimen.model)
        with runtimes.bounded_memory(specimen.model), np.errstate(all="ignore"):
            return walk, walk.run(specimen.inputs)
    return walk, None


def _alike(first: Known, second: Known) -> bool:
    same_places = (first.mask is None) == (second.mask is None) and first.shapeless == second.shapeless
    return same_places and agree(first.value, second.value)


def _reading(outputs: Sequence[Known]) -> Reading:
    values = (read_weight(k.value) if isinstance(k.value, onnx.TensorProto) else k.value for k in outputs)
    undefined = (
        UndefinedPlaces(output=index, mask=None if known.mask is None else to_tensor(known.mask))
        for index, known in enumerate(outputs)
        if known.shapeless or known.mask is not None
    )
    return Reading(outputs=tuple(map(to_value, values)), undefined=tuple(undefined))
