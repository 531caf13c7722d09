"""Writes the files that `try` adds to a report: reproducers, working variants and the comment."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tvm_matrix.files import Writer
from tvm_matrix.model import Results
from tvm_matrix.onnx_tools.onnx_models import TEXT_SUFFIXES
from tvm_matrix.onnx_tools.onnx_weights import save_model
from tvm_matrix.triage.report.reproducer import reproducer_name, reproducer_with_files
from tvm_matrix.triage.report.sentences import behaviour, named_build
from tvm_matrix.triage.report.tables import comment
from tvm_matrix.triage.report.verdict import verdict_sentence
from tvm_matrix.triage.search.findings import Workaround
from tvm_matrix.triage.search.trials import OutOfTime, Trial, is_failure, on_its_draw
from tvm_matrix.triage.subject.loading import Subject
from tvm_matrix.typed_toml import read_text

COMMENT_FILE = "comment.md"
_COPY = "model.onnx"


def make_reproducers(
    subject: Subject,
    trials: Sequence[Trial],
    results: Results,
    confirms: Callable[[Trial, str], bool],
    cuda_arch: str,
    folder: Path,
    writing: Writer,
) -> tuple[dict[str, str], list[str]]:
    """A script for each frontend and target that fails, by file name, and what running each showed.

    What is too large for a script is written to the `folder` that the scripts are for.
    """
    if subject.specimen is None:
        is_model = subject.case.info.kind == "onnx"
        return {} if is_model else {"reproduce_script.py": read_text(subject.path)}, []
    builds = {build.id: build for build in results.builds}
    scripts, remarks = {}, []
    for line, trial in {trial.cell.lane: trial for trial in trials if is_failure(trial.cell)}.items():
        cell, name, build = trial.cell, reproducer_name(line), builds[trial.cell.build]
        seen = f"{line} {behaviour(cell, trial.case.info.invalid)} on {named_build(build)}."
        telling, architecture = on_its_draw(subject, trial)[0], build.one_cuda_arch or cuda_arch
        made = reproducer_with_files(telling, line, seen, architecture, _model_file(subject))
        scripts[name] = made.text
        if made.data:
            with writing((folder / name).with_suffix(".npz")) as stream:
                stream.write(made.data)
        if cell.outcome == "timeout":
            remarks.append(f"{name} was not run, because it would only time out")
            continue
        try:
            result = "failed" if confirms(trial, made.for_probe) else "did NOT fail"
            remarks.append(f"{name} was run on {build.id}, and {result} in the same way")
        except OutOfTime:
            remarks.append(f"{name} was not run, because --budget ran out")
    if scripts and _needs_a_copy(subject):
        save_model(subject.specimen.model, folder / _COPY, writing)
    return scripts, remarks


def _needs_a_copy(subject: Subject) -> bool:
    """Whether the model is too large for a script, and in no file that a script could read later."""
    unreadable = subject.temporary or subject.path.suffix.lower() in TEXT_SUFFIXES
    return unreadable and subject.case.program.weights is not None


def _model_file(subject: Subject) -> str:
    return _COPY if _needs_a_copy(subject) else str(subject.path.absolute())


def write_extras(
    folder: Path,
    writing: Writer,
    subject: Subject,
    results: Results,
    remarks: Sequence[str],
    scripts: dict[str, str],
    workarounds: Sequence[Workaround],
) -> list[Path]:
    files = {folder / name: text for name, text in scripts.items()}
    listings = [(name, "python", text) for name, text in scripts.items()]
    files[folder / COMMENT_FILE] = comment(results, verdict_sentence(results), remarks, listings)
    models = {folder / f"workaround_{w.variant.name}.onnx": w.variant.specimen.model for w in workarounds}
    for path, text in files.items():
        with writing(path) as stream:
            stream.write(text.encode(errors="replace"))
    for path, model in models.items():
        save_model(model, path, writing)
    return [*files, *models]
