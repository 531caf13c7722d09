"""This module writes a hunt's folder. It is whole after each finding, so a hunt can stop at any time."""

import re
from copy import deepcopy
from itertools import count
from pathlib import Path

from tvm_matrix.catalog.builds import release_order
from tvm_matrix.comparing.changes import HARM
from tvm_matrix.errors import BadInput
from tvm_matrix.model import Finding, Search
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.output.report import PAGE
from tvm_matrix.output.try_report import outcome_of_reproducer
from tvm_matrix.programs.onnx.loading import ask_for_target
from tvm_matrix.programs.onnx.reproducer import reproduce
from tvm_matrix.programs.onnx.saving import as_text, inputs_path, write_specimen
from tvm_matrix.render.hunt import hunt_page, report_text, title_of
from tvm_matrix.render.triage.sentences import behaviour, named_build
from tvm_matrix.runner.settings import DEFAULT_CUDA_ARCH
from tvm_matrix.store.folder import stored_files
from tvm_matrix.store.hunt_folder import FINDINGS, FINDINGS_FILE, SEARCHES_FILE, read_findings, read_searches
from tvm_matrix.store.output_folder import OutputFolder, claim_folder, writing_to
from tvm_matrix.triage.hunting.confirming import Confirmed


class HuntReport:
    """Each write reads the folder first, so hunts with other seeds may share it."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() and stored_files(path):
            raise BadInput(
                f"--out: {path} holds results, whose page a hunt would replace. Give another folder."
            )
        self.path, self.findings, self.searches = path, read_findings(path), read_searches(path).searches
        claim_folder(path)

    def add(self, confirmed: Confirmed, seed: int, case: int) -> Finding:
        failure = confirmed.failure
        subject, (_, _, cell, build) = failure.subject, failure.trial
        assert subject.specimen
        seen = f"{cell.lane} {behaviour(cell)} on {named_build(build)}."
        script = reproduce(subject, cell.lane, seen, build.one_cuda_arch or DEFAULT_CUDA_ARCH)
        checked = f"{script.name} {outcome_of_reproducer(script.for_probe, failure)}."
        listing = as_text(subject.specimen.model) or subject.case.info.listing["onnx"]
        with writing_to(self.path, "hunt") as folder:
            place = self._new_place(confirmed.operator)
            model = Path(place, "model.onnx")
            marked = Specimen(
                ask_for_target(deepcopy(subject.specimen.model), cell.target), subject.specimen.inputs
            )
            write_specimen(self.path / model, marked, folder.writing_at)
            folder.write_text(f"{place}/{script.name}", script.text)
            if script.data:
                with folder.writing(Path(place, script.name).with_suffix(".npz").as_posix()) as stream:
                    stream.write(script.data)
            folder.write_text(
                f"{place}/report.md", report_text(confirmed, listing, (script.name, script.text), checked)
            )
            own = sorted(
                (one for one in confirmed.trials if one.cell.lane == cell.lane),
                key=lambda one: release_order(one.build),
            )
            older = own[: [one.cell.build for one in own].index(cell.build)]
            finding = Finding(
                model=model.as_posix(),
                inputs=inputs_path(model).as_posix() if marked.inputs else None,
                outcomes={one.cell.build: one.cell.outcome for one in own},
                frontend=cell.frontend,
                target=cell.target,
                build=cell.build,
                message=cell.message,
                title=title_of(confirmed),
                operators=subject.case.info.operators,
                regression=any(
                    one.cell.outcome == "pass" and one.build.kind != "third-party" for one in older
                ),
                reproducer=f"{place}/{script.name}",
                report=f"{place}/report.md",
                listing=listing,
                causes=confirmed.causes,
                seed=seed,
                case=case,
            )
            self._write_lists(folder, [finding], {})
        return finding

    def note_search(self, name: str, search: Search) -> None:
        with writing_to(self.path, "hunt") as folder:
            self._write_lists(folder, [], {name: search})

    def _new_place(self, operator: str) -> str:
        names = (f"findings/{re.sub(r'[^A-Za-z0-9]', '', operator)}-{number}" for number in count(1))
        return next(name for name in names if not (self.path / name).exists())

    def _write_lists(
        self, folder: OutputFolder, findings: list[Finding], searches: dict[str, Search]
    ) -> None:
        self.findings = sorted([*read_findings(self.path), *findings], key=_urgency)
        stored = read_searches(self.path)
        self.searches = stored.searches | searches
        folder.write_text(FINDINGS_FILE, FINDINGS.dump_json(self.findings, indent=1).decode() + "\n")
        folder.write_text(
            SEARCHES_FILE,
            stored.model_copy(update={"searches": self.searches}).model_dump_json(exclude_defaults=True),
        )
        folder.write_text(PAGE, hunt_page(self.findings, list(self.searches.values())))


def _urgency(finding: Finding) -> tuple[bool, int]:
    return not finding.regression, -HARM.get(finding.outcomes.get(finding.build, "error"), 0)
