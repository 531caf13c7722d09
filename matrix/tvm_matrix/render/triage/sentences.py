"""This module puts results into plain sentences."""

from collections.abc import Sequence

from tvm_matrix.model import REMEDY_WORDS, BuildInfo, Cell, Lane
from tvm_matrix.triage.bisecting import Bisection
from tvm_matrix.triage.search.bench import has_verdict, is_failure
from tvm_matrix.triage.search.bisection import Step, Transition, pins_the_release, releases_between
from tvm_matrix.triage.search.variants import Attempts
from tvm_matrix.wording import listed

_MAX_LISTED = 6
_WORKED = {"pass": "passed", "compiled": "compiled", "not-run": "ran"}


def behaviour(cell: Cell, invalid: bool = False) -> str:
    match cell.outcome:
        case "pass" if cell.has_reason("unchecked"):
            return "ran to the end, with nothing checked,"
        case "pass" if cell.needed:
            return "passes only with a workaround"
        case "pass":
            return "refuses the invalid program" if invalid else "passes"
        case "wrong" if cell.has_reason("own-check"):
            return "fails the script's own check, though it matches the oracle,"
        case "wrong":
            return "accepts the invalid program" if invalid else "gives wrong results"
        case "error":
            return f"fails at {cell.stage}"
        case "unsupported":
            return f"fails at {cell.stage} as unsupported"
        case "crash":
            return f"crashes at {cell.stage}"
        case "timeout":
            return f"times out at {cell.stage}"
        case "compiled":
            return "compiles, with no GPU to run it,"
        case _:
            return "compiles, with no oracle to judge it,"


def finding_sentences(found: Sequence[tuple[Cell, str]]) -> list[str]:
    """`found` stands newest build first. What was seen on several builds of a lane is said once."""
    builds: dict[tuple[Lane, str], dict[str, None]] = {}
    for cell, text in found:
        builds.setdefault((cell.lane, text), {})[cell.build] = None
    return [f"{lane} {', '.join(reversed(own))}: {text}" for (lane, text), own in builds.items()]


def attempt_sentences(attempts: Attempts) -> list[str]:
    late = ["--budget ran out before every variant was tried"] if attempts.out_of_time else []
    if attempts.workarounds:
        return [
            f"Workaround: {lane} {', '.join(builds)} {_WORKED[outcome]} with {variant.description}"
            + (", though no oracle could judge its outputs" if outcome == "not-run" else "")
            for lane, builds, variant, outcome in attempts.workarounds
        ] + late
    if attempts.tried:
        return [f"No variant passed where the model fails. Tried: {'; '.join(attempts.tried)}", *late]
    return late or ["No variant was tried: none of the rewrites applies to this model"]


def bisection_text(found: Sequence[Bisection], commits: bool) -> str:
    answered = any(one.change.kind != "unknown" for one in found)
    several = len({one.case.id for one in found}) > 1
    return "\n".join(
        (f"{case.title}, " if several else "")
        + "\n".join(change_sentences(lane, change, case.invalid, commits))
        for case, lane, change in found
        # A frontend that the builds lack is worth a word only if there is nothing else to say.
        if not (answered and change.before.cell.outcome == change.after.cell.outcome == "n/a")
    )


def change_sentences(lane: Lane, change: Transition, invalid: bool, commits: bool) -> list[str]:
    def name(step: Step) -> str:
        return f"commit {step.build.origin}" if commits else named_build(step.build)

    def state(step: Step) -> str:
        cell = step.cell
        if not has_verdict(cell):
            return f"{name(step)} gave no verdict: {cell.caveat or cell.message}"
        did = f"{name(step)} {behaviour(cell, invalid).rstrip(',')}"
        return f"{did}: {cell.message}" if is_failure(cell) else did

    before, after = change.before, change.after
    details = [state(step) for step in (before, *change.skipped[:_MAX_LISTED], after)]
    if change.kind == "unknown":
        head = "there is nothing to bisect, because fewer than two builds gave a verdict"
    elif change.kind == "none":
        both = "fail in the same way" if is_failure(before.cell) else "are free of the failure"
        if before.cell.has_reason("unchecked") or after.cell.has_reason("unchecked"):
            both = "ran to the end, though nothing checked the results"
        head = f"the two ends do not differ: both {both}"
    else:
        what = "the failure began" if change.kind == "began" else "the failure was fixed"
        if change.kind == "fixed" and is_failure(after.cell):
            what = "the failure gave way to another"
        exact = not change.skipped and (commits or pins_the_release(before.build, after.build))
        head = f"{what} in {name(after)}" if exact else f"{what} after {name(before)}, and by {name(after)}"
        if len(change.skipped) > _MAX_LISTED:
            details.insert(-1, f"{len(change.skipped) - _MAX_LISTED} more could not tell")
        tried = {step.build.release for step in change.skipped}
        untried = [release for release in releases_between(before.build, after.build) if release not in tried]
        if untried and not commits:
            details.append(f"not selected with --tvm: {', '.join(untried)}")
    return [f"{lane}: {head}.", *(f"  {detail}" for detail in dict.fromkeys(details))]


def named_build(build: BuildInfo) -> str:
    return f"{build.id} (a third-party build)" if build.kind == "third-party" else build.id


def remedy_sentences(cells: Sequence[Cell]) -> list[str]:
    """Words the cells that passed only in the way that their release prescribes."""
    builds: dict[tuple[Lane, str], list[str]] = {}
    for cell in cells:
        if cell.needed and cell.outcome == "pass":
            needs = listed([REMEDY_WORDS[remedy] for remedy in cell.needed])
            builds.setdefault((cell.lane, needs), []).append(cell.build)
    return [
        f"Workaround: {lane} {', '.join(own)} passed with {needs}" for (lane, needs), own in builds.items()
    ]
