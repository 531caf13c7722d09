"""This module puts a case together from a program of any kind and its case.toml."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tvm_matrix.errors import BadInput
from tvm_matrix.files import digest
from tvm_matrix.model import FRONTENDS, Case, CaseInfo, Expectation, Input, Program, Symptom, Value
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.values import to_value

MAX_CHARACTERS = 3000
_INPUTS, _ITEMS = 8, 8


def make_case(
    case_id: str,
    table: CaseFile,
    program: Program,
    outputs: tuple[Value, ...] | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> Case:
    """`inputs` are those of the program, as arrays, for the listing that a reader sees."""
    frontends = tuple(name for name in program.frontends if name in (table.frontends or FRONTENDS))
    if not frontends:
        possible = " and ".join(program.frontends)
        raise BadInput(f"frontends leaves nothing to run: the program is for {possible}")
    sources = {name: shortened(source) for name in program.frontends if (source := program.source_for(name))}
    assert program.kind != "unmade"
    info = CaseInfo(
        id=case_id,
        suite=case_id.partition("/")[0],
        report=table.report,
        title=table.title,
        tags=table.tags,
        operators=table.operators or (),
        frontends=tuple(sorted(frontends, key=FRONTENDS.index)),
        kind=program.kind,
        invalid=table.expect == "reject",
        symptom=Symptom(**table.symptom.model_dump()) if table.symptom else None,
        digest=program_digest(program),
        listing={"inputs": inputs_listing(inputs or {})} | sources,
    )
    facts = table.facts.by_frontend() if table.facts else {}
    expectation = Expectation(
        outputs=outputs,
        rtol=table.rtol,
        atol=table.atol,
        reason=table.reason,
        facts=facts,
        scaled=table.follows_noise and not info.invalid and not info.kind_traits.runs_itself,
    )
    return Case(info=info, expectation=expectation, program=program, timeout=table.timeout)


def program_digest(program: Program) -> str:
    """Published results and users' baselines hold these digests, so the way to take one never changes."""
    return digest(program.model_dump_json(exclude_defaults=True).encode())


def with_program(case: Case, **fields: object) -> Case:
    """Returns the case with these fields of its program changed, and a digest that follows from them."""
    program = case.program.model_copy(update=fields)
    changed = program.model_dump_json(include=set(fields)).encode()
    return case.model_copy(update={"program": program}).with_info(digest=digest(case.info.digest, changed))


def as_inputs(arrays: Mapping[str, Any]) -> tuple[Input, ...]:
    return tuple(Input(name=name, value=to_value(array)) for name, array in arrays.items())


def shortened(text: str) -> str:
    text = text.strip()
    if len(text) <= MAX_CHARACTERS:
        return text
    return f"{text[:MAX_CHARACTERS].rsplit(chr(10), 1)[0]}\n… (cut short)"


def inputs_listing(inputs: Mapping[str, Any]) -> str:
    lines = [f"{name} = {_start(value)}" for name, value in list(inputs.items())[:_INPUTS]]
    if len(inputs) > _INPUTS:
        lines.append(f"and {len(inputs) - _INPUTS} more")
    return shortened("\n".join(lines))


def _start(value: Any) -> str:
    if not isinstance(value, np.ndarray | np.generic):
        return "nothing" if value is None else f"a sequence of {len(value)}"
    items = ", ".join(map(str, np.asarray(value).flat[:_ITEMS]))
    return f"{value.dtype}{list(value.shape)}: {items}{', …' if value.size > _ITEMS else ''}"
