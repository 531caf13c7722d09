"""This package words a hunt's findings, for the terminal, a page and an issue."""

from collections.abc import Sequence
from itertools import groupby

from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import HOST_TARGET, TARGET_INFO, Finding, Search
from tvm_matrix.onnx_tools.graphs import working_nodes
from tvm_matrix.onnx_tools.peculiarities import peculiarities
from tvm_matrix.render.notes.pages import templates
from tvm_matrix.render.site.words import SIGNS
from tvm_matrix.render.triage.sentences import behaviour
from tvm_matrix.render.triage.tables import comment, fenced
from tvm_matrix.render.triage.verdict import verdict_sentence
from tvm_matrix.triage.hunting.confirming import Confirmed
from tvm_matrix.triage.search.bench import record_of
from tvm_matrix.wording import count, listed

_ASPECTS = {"values": "wrong values", "count": "the wrong number of outputs"}
_TRACEBACK_LINES = 16


def title_of(confirmed: Confirmed) -> str:
    """Names every node in order, since the one in which a failure shows may not be the one at fault."""
    specimen, cell = confirmed.failure.subject.specimen, confirmed.failure.trial.cell
    assert specimen
    graph = specimen.model.graph
    chain = " → ".join(name for name, _ in groupby(graph.node[at].op_type for at in working_nodes(graph)))
    unusual = f" with {listed(words)}" if (words := peculiarities(specimen)) else ""
    aspect = cell.mismatch.aspect if cell.mismatch else None
    did = f"gives {_ASPECTS.get(aspect, f'the wrong {aspect}')}" if aspect else behaviour(cell)
    where = "" if cell.target == HOST_TARGET else f" on {TARGET_INFO[cell.target].label}"
    return f"{chain}{unusual} {did}{where}"


def report_text(confirmed: Confirmed, listing: str, reproducer: tuple[str, str], checked: str) -> str:
    """Returns Markdown for an issue. `checked` says what running the reproducer showed."""
    case, seen, cell, _ = confirmed.failure.trial
    parts = [f"# [Bug] [{cell.frontend.title()}][ONNX] {title_of(confirmed)}"]
    parts += ["This valid model shows it:", fenced(listing)]
    if inputs := case.info.listing.get("inputs"):
        parts += ["It is fed:", fenced(inputs)]
    if cell.mismatch:
        parts += [
            f"On {cell.build}:",
            fenced(f"expected {cell.mismatch.expected}\nactual   {cell.mismatch.actual}"),
        ]
    elif seen.raised:
        ending = "\n".join(seen.raised.traceback.strip().splitlines()[-_TRACEBACK_LINES:])
        parts += [f"On {cell.build}, the traceback ends:", fenced(ending)]
    remarks = [
        "The expected outputs are those of onnxruntime and of ONNX's reference evaluator or its text.",
        checked,
    ]
    if TARGET_INFO[cell.target].simulates:
        remarks.append("The kernels ran in a simulator, and not on a card.")
    results = judge_record(record_of(confirmed.trials))
    return "\n\n".join(
        [*parts, comment(results, verdict_sentence(results), remarks, [reproducer], graded=False)]
    )


def summary_of(findings: Sequence[Finding], searches: Sequence[Search]) -> str:
    cases = sum(one.total.tried for one in searches)
    known = sum(one.total.known for one in searches)
    regressions = sum(finding.regression for finding in findings)
    among = f", {count(regressions, 'regression')} among them" if regressions else ""
    # A round that was cut off is not counted.
    ran = f" At least {count(cases, 'case')} ran, and {known:,} of those failed of a known cause."
    return f"{count(len(findings), 'finding')}{among}." + (ran if cases else "")


def hunt_page(findings: Sequence[Finding], searches: Sequence[Search]) -> str:
    template = templates().get_template("hunt/page.html")
    return template.render(findings=findings, summary=summary_of(findings, searches), signs=SIGNS)
