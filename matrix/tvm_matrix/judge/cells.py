"""This module turns observations into cells, and a record into results."""

from dataclasses import astuple, replace
from typing import Any

from tvm_matrix.catalog.builds import release_order
from tvm_matrix.files import digest
from tvm_matrix.judge import cuda_errors, messages
from tvm_matrix.judge.decision import Decision
from tvm_matrix.judge.drift import with_replacement
from tvm_matrix.judge.outcome import capture_of, decide
from tvm_matrix.judge.patterns import found_in
from tvm_matrix.judge.rules_digest import rules_digest
from tvm_matrix.judge.speed import is_unoptimised
from tvm_matrix.model import (
    FAILURES,
    REMEDY_WORDS,
    BuildInfo,
    CaseInfo,
    Caveat,
    Cell,
    CellKey,
    Expectation,
    Observation,
    Reason,
    Record,
    Results,
    Symptom,
)

PENDING = Observation(
    ending="unavailable",
    detail="Its shard's results are missing. Run that shard, and merge again.",
    reason=Reason(code="lost-shard"),
)


def judge_record(record: Record) -> Results:
    """Returns results with the builds oldest first, cases by id, and cells row by row."""
    pending = {} if record.shard else dict.fromkeys(record.pending, PENDING)
    observations = {**pending, **record.observations}
    # A case that no shard made has no expectation, and only pending cells.
    wanted = dict.fromkeys(record.cases, Expectation()) | record.expectations
    builds = sorted(record.builds.values(), key=release_order)
    place = {build.id: index for index, build in enumerate(builds)}
    keys = sorted(observations, key=lambda k: (k.case, place[k.build], k.frontend != "relay", k.target))
    cells = (
        judge_cell(key, record.cases[key.case], wanted[key.case], record.builds[key.build], observations[key])
        for key in keys
    )
    return Results(
        format=1,
        builds=tuple(builds),
        cases=tuple(record.cases[case] for case in sorted({key.case for key in keys})),
        cells=tuple(cells),
        shard=record.shard,
        pending=len(pending),
        judge=rules_digest(),
    )


def judge_cell(
    key: CellKey, case: CaseInfo, expectation: Expectation, build: BuildInfo, observation: Observation
) -> Cell:
    decision = decide(case, expectation, observation)
    if observation.script or case.kind_traits.is_a_test:
        decision = with_replacement(decision, build)
    fields: dict[str, Any] = {"message": decision.message}
    if decision.outcome in FAILURES or (decision.outcome == "pass" and case.invalid):
        fields = _message_fields(key, case, expectation, observation, decision)
        if decision.outcome == "timeout" and is_unoptimised(build):
            fields["message"] += " The build is unoptimised, and an optimised one might finish in time."
        text = "\n".join([decision.message, *filter(None, astuple(capture_of(observation)))])
        known = (caveat.text for caveat in build.caveats if _explains(caveat, key, case, decision, text))
        fields["caveat"] = next(known, None)
        if case.symptom and decision.outcome in FAILURES:
            fields["symptom"] = _shows(case.symptom, key, observation, decision, text)
    if observation.needed and decision.outcome in ("pass", "compiled"):
        needs = _what_it_needed(key, case, expectation, build, observation)
        fields |= {"needed": observation.needed, "message": f"{decision.message} {needs}".lstrip()}
    notes = (case.note if decision.outcome in ("pass", "wrong") else None, decision.note)
    return Cell(
        **key._asdict(),
        **fields,
        outcome=decision.outcome,
        stage=None if decision.outcome in ("n/a", "not-run") else observation.stage,
        mismatch=decision.mismatch,
        note=" ".join(filter(None, notes)) or None,
        flaky=observation.flaky,
        cubin_bytes=observation.cubin_bytes,
        seconds=observation.seconds,
        reason=decision.reason or observation.reason,
        provenance=observation.provenance,
        metrics=observation.timing.metrics if observation.timing else None,
        timing=observation.timing,
    )


def _what_it_needed(
    key: CellKey, case: CaseInfo, expectation: Expectation, build: BuildInfo, observation: Observation
) -> str:
    needs = f"It needed {', and '.join(REMEDY_WORDS[remedy] for remedy in observation.needed)}."
    first = observation.first and judge_cell(key, case, expectation, build, observation.first)
    return f"{needs} Without that: {first.message}" if first and first.outcome in FAILURES else needs


def _message_fields(
    key: CellKey, case: CaseInfo, expectation: Expectation, observation: Observation, decision: Decision
) -> dict[str, Any]:
    capture = capture_of(observation)
    if case.kind_traits.runs_itself and observation.ending == "signal":
        capture = replace(capture, stdout="")  # its last print is no message of TVM's
    facts = expectation.facts.get(key.frontend) or messages.derive_facts(capture, expectation.nodes)
    valid = not case.invalid and (expectation.outputs is not None or observation.reference is not None)
    assessment = messages.assess(capture, facts, valid)
    signature = assessment.signature
    if cause := cuda_errors.essence(capture.exception_text):
        # The grade is still that of the whole message.
        signature = messages.assess(replace(capture, exception_text=cause), facts).signature
    if decision.message:
        # With no message from TVM, all that is known of the cause is the operators and what went wrong.
        aspect = decision.mismatch.aspect if decision.mismatch else observation.ending
        signature = digest(aspect, case.onnx_operators or case.id)[: len(signature)]
    return {
        "grade": assessment.grade,
        "criteria": assessment.criteria,
        "credit": assessment.credit,
        "message": decision.message or cause or assessment.essential,
        "signature": signature,
    }


def _explains(caveat: Caveat, key: CellKey, case: CaseInfo, decision: Decision, text: str) -> bool:
    return (
        caveat.frontend in (None, key.frontend)
        # Only its own words show that a fault of the build, and not TVM, refused an invalid program.
        and (decision.outcome in FAILURES or caveat.pattern is not None)
        and (not caveat.outcomes or decision.outcome in caveat.outcomes)
        and (not caveat.operators or not set(caveat.operators).isdisjoint(case.operators))
        and (caveat.pattern is None or found_in(caveat.pattern, [text], f"caveat of {key.build}"))
    )


def _shows(symptom: Symptom, key: CellKey, observation: Observation, decision: Decision, text: str) -> bool:
    # Reports do not tell these two apart.
    alike = {symptom.outcome, decision.outcome} == {"error", "unsupported"}
    return (
        (alike or symptom.outcome == decision.outcome)
        and symptom.stage in (None, observation.stage)
        and symptom.frontend in (None, key.frontend)
        and (symptom.pattern is None or found_in(symptom.pattern, [text], f"symptom of {key.case}"))
    )
