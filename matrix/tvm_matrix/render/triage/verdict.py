"""This module writes the sentence that sums up `try`, which speaks of every build that was asked for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import TypeAlias

from tvm_matrix.catalog.builds import release_order
from tvm_matrix.model import BuildInfo, CaseInfo, Cell, Lane, Results
from tvm_matrix.render.triage.sentences import behaviour
from tvm_matrix.triage.search.bench import has_verdict, is_failure
from tvm_matrix.triage.search.bisection import Step, pins_the_release, releases_between
from tvm_matrix.wording import listed

# All the names that a case uses and a build lacks, by the ids of the two.
Lacking: TypeAlias = Mapping[tuple[str, str], Sequence[str]]
_ROLES = re.compile(r"(, (ported|its model( \d+)?|by [\w.]+))+$")
_WHY_IT_DOES_NOT_RUN = {
    "old-package": ", whose onnx or numpy is too old",
    "old-form": ", for the way in which it calls TVM",
}


def verdict_sentence(results: Results, lacking: Lacking | None = None) -> str:
    """Returns a line for each file, as in: Fails at import on Relax 0.25 to 0.26; fixed in 0.27."""
    builds = {build.id: build for build in results.builds}
    files: dict[str, list[tuple[CaseInfo, list[str]]]] = {}
    for case in in_reading_order(results):
        steps = [Step(builds[cell.build], cell) for cell in results.cells if cell.case == case.id]
        statements = _statements(case, steps, lacking or {})
        files.setdefault(case.id.partition("+")[0], []).append((case, statements))
    lines = [_of_a_file(cases, named=len(files) > 1) for cases in files.values()]
    named = [b.id for b in results.builds if b.kind == "third-party" and b.status == "ready"]
    which = "is a third-party build" if len(named) == 1 else "are third-party builds"
    if named and len(lines) == 1:
        lines[0] += f" ({listed(named)} {which})"
    elif named and lines:
        lines.append(f"{listed(named)} {which}")
    return ".\n".join(lines or ["No build gave a verdict"]) + "."


def in_reading_order(results: Results) -> list[CaseInfo]:
    """Orders the cases file by file: a script, its ported copy, then its models."""
    described = {case.id: case for case in results.cases}
    cases = (described.get(name) or CaseInfo(id=name, suite="") for name in {c.case for c in results.cells})
    return sorted(cases, key=lambda c: (c.id.partition("+")[0], "lifted" in c.tags, len(c.id), c.id))


def _of_a_file(cases: Sequence[tuple[CaseInfo, list[str]]], named: bool) -> str:
    alike: dict[tuple[bool, str], list[str]] = {}
    for case, (first, *rest) in cases:
        # What the title adds to the file's name, as in "its model 2".
        role = case.title.removeprefix(_file_of(case)).lstrip(", ")
        text = ". ".join([first if role or named else _capitalised(first), *map(_capitalised, rest)])
        alike.setdefault(("lifted" in case.tags, text), []).append(role)
    parts = []
    for (_, text), (role, *others) in alike.items():
        lead = listed([role, *(other.removeprefix("its model ") for other in others)])
        parts.append(f"{lead}: {text}" if lead else text)
    line = ". ".join([parts[0], *map(_capitalised, parts[1:])])
    return f"{_file_of(cases[0][0])}: {line}" if named else _capitalised(line)


def _file_of(case: CaseInfo) -> str:
    return _ROLES.sub("", case.title) if "+" in case.id else case.title


def _statements(case: CaseInfo, steps: list[Step], lacking: Lacking) -> list[str]:
    """Says first what the builds did, and then where nothing could be told."""
    # A frontend that a release lacks is worth a word only if nothing else is said of that build.
    present = {step.build.id for step in steps if not _lacks_frontend(step)}
    steps = [step for step in steps if not (_lacks_frontend(step) and step.build.id in present)]
    lanes: dict[Lane, list[Step]] = {}
    for step in steps:
        lanes.setdefault(step.cell.lane, []).append(step)
    order = sorted(lanes, key=lambda lane: (not any(is_failure(s.cell) for s in lanes[lane]), lane))
    clauses = [clause for lane in order for clause in _lane_clauses(lane, lanes[lane], case.invalid)]
    excuses: dict[tuple[str, str, str], dict[str, BuildInfo]] = {}
    for step in steps:
        if not _speaks(step.cell):
            excuse = _excuse(step, lacking)
            same = [_speaks(s.cell) or _excuse(s, lacking) for s in steps if s.build.id == step.build.id]
            lane = "" if set(same) == {excuse} else f"{step.cell.lane} "
            excuses.setdefault((lane, *excuse), {})[step.build.id] = step.build
    return (["; ".join(clauses)] if clauses else []) + [
        f"{lane}{what} on {_span(list(builds.values()))}{why}"
        for (lane, what, why), builds in excuses.items()
    ]


def _lane_clauses(lane: Lane, steps: list[Step], invalid: bool) -> Iterator[str]:
    def kind(step: Step) -> tuple[str, str | None]:
        return behaviour(step.cell, invalid), step.cell.signature if is_failure(step.cell) else None

    groups = [(key, list(run)) for key, run in groupby((one for one in steps if _speaks(one.cell)), kind)]
    for index, ((does, signature), run) in enumerate(groups):
        first, span = run[0], _span([step.build for step in run])
        earlier = [key for key, _ in groups[:index]]
        before = steps[steps.index(first) - 1]
        if not index:
            yield f"{does} on {lane} {span}" if is_failure(first.cell) else f"{lane} {does} on {span}"
        elif _is_a_fix(before, first):
            later = [step.build for step in run[1:]]
            yield f"fixed in {first.build.id}" + (f", and {does} on {_span(later)}" if later else "")
        elif (does, signature) not in earlier and any(does == other for other, _ in earlier):
            yield f"{does} in another way on {span}"
        else:
            yield f"{does} on {span}"


def _is_a_fix(before: Step, after: Step) -> bool:
    checked = after.cell.outcome == "pass" and not after.cell.has_reason("unchecked")
    return checked and is_failure(before.cell) and pins_the_release(before.build, after.build)


def _speaks(cell: Cell) -> bool:
    return (has_verdict(cell) and not cell.caveat) or cell.has_reason("no-oracle")


def _lacks_frontend(step: Step) -> bool:
    return step.cell.frontend not in (step.build.frontends or [step.cell.frontend])


def _excuse(step: Step, lacking: Lacking) -> tuple[str, str]:
    """Says why a cell gave no verdict, as the words before the builds and the words after them."""
    cell, reason = step.cell, step.cell.reason
    if cell.caveat:
        return "cannot tell", ", for a known fault of the build"
    if reason and reason.code == "missing-file":
        return "gave no verdict", f", for lack of the file {reason.name}"
    if cell.outcome == "broken":
        return "gave no verdict", ", for a fault that is not TVM's"
    if cell.outcome == "n/a":
        missing = lacking.get((cell.case, cell.build), ())
        if not missing and _lacks_frontend(step):
            missing = [cell.frontend.title()]
        elif not missing and reason and reason.code == "missing-name" and reason.name:
            missing = [f"{reason.name}({reason.keyword}=)" if reason.keyword else reason.name]
        why = _WHY_IT_DOES_NOT_RUN.get(reason.code, "") if reason else ""
        return "does not run", f", for lack of {listed(missing)}" if missing else why
    if reason and reason.code == "missing-package":
        return "was not run", f", for lack of the module {reason.name}"
    if cell.has_reason("needs-cuda"):
        return "was not run to its end", ", for lack of CUDA"
    return "was not run", "" if step.build.status == "ready" else ", which could not be had"


def _span(builds: Sequence[BuildInfo]) -> str:
    """Says "A to B" only where every release between them is among these builds."""
    runs = [[builds[0]]]
    for older, newer in pairwise(builds):
        adjacent = older.release and newer.release and release_order(older)[0] < release_order(newer)[0]
        if adjacent and not releases_between(older, newer):
            runs[-1].append(newer)
        else:
            runs.append([newer])
    return listed([f"{run[0].id} to {run[-1].id}" if len(run) > 1 else run[0].id for run in runs])


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
