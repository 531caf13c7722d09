"""This package words a hunt's findings, for the terminal, a page and an issue."""

from collections.abc import Sequence

from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import HOST_TARGET, TARGET_INFO, Finding, Search
from tvm_matrix.render.notes.pages import templates
from tvm_matrix.render.site.words import SIGNS
from tvm_matrix.render.triage.sentences import behaviour
from tvm_matrix.render.triage.tables import comment
from tvm_matrix.render.triage.verdict import verdict_sentence
from tvm_matrix.triage.hunting.confirming import Confirmed
from tvm_matrix.triage.search.bench import record_of
from tvm_matrix.wording import count, listed

_ASPECTS = {"values": "wrong values", "count": "the wrong number of outputs"}


def title_of(confirmed: Confirmed) -> str:
    trial = confirmed.failure.trial
    cell, mismatch = trial.cell, trial.cell.mismatch
    others = [name for name in trial.case.info.operators if name != confirmed.operator]
    subject = confirmed.operator + (f", with {listed(others)}," if others else "")
    did = (
        f"gives {_ASPECTS.get(mismatch.aspect, f'the wrong {mismatch.aspect}')}"
        if mismatch
        else behaviour(cell)
    )
    return f"{subject} {did}" + (
        "" if cell.target == HOST_TARGET else f" on {TARGET_INFO[cell.target].label}"
    )


def report_text(confirmed: Confirmed, listing: str, reproducer: tuple[str, str], checked: str) -> str:
    """Returns Markdown for an issue. `checked` says what running the reproducer showed."""
    cell, results = confirmed.failure.trial.cell, judge_record(record_of(confirmed.trials))
    heading = f"# [Bug] [{cell.frontend.title()}][ONNX] {title_of(confirmed)}"
    model = f"This valid model shows it:\n\n```text\n{listing}\n```"
    remarks = [
        "The expected outputs are onnxruntime's, checked against ONNX's reference evaluator or its text.",
        checked,
    ]
    if TARGET_INFO[cell.target].simulates:
        remarks.append("The kernels ran in a simulator, and not on a card.")
    return "\n\n".join([heading, model, comment(results, verdict_sentence(results), remarks, [reproducer])])


def summary_of(findings: Sequence[Finding], searches: Sequence[Search]) -> str:
    cases, known = (sum(getattr(one.total, name) for one in searches) for name in ("tried", "known"))
    regressions = sum(finding.regression for finding in findings)
    among = f", {count(regressions, 'regression')} among them" if regressions else ""
    # A round that was cut off is not counted.
    ran = f" At least {count(cases, 'case')} ran, and {known:,} of those failed of a known cause."
    return f"{count(len(findings), 'finding')}{among}." + (ran if cases else "")


def hunt_page(findings: Sequence[Finding], searches: Sequence[Search]) -> str:
    template = templates().get_template("hunt/page.html")
    return template.render(findings=findings, summary=summary_of(findings, searches), signs=SIGNS)
