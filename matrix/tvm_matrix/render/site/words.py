"""The symbols and phrases that the page uses for outcomes, marks and builds."""

from typing import NamedTuple

from tvm_matrix.model import BuildInfo, Cell, Outcome


class Sign(NamedTuple):
    symbol: str
    name: str
    meaning: str


SIGNS: dict[Outcome, Sign] = {
    "pass": Sign("✓", "pass", "The right result, or an invalid program refused for the right reason."),
    "wrong": Sign("≠", "wrong", "A wrong result with no error, or an invalid program accepted."),
    "error": Sign("✕", "error", "An exception on a valid program, or a refusal for an unrelated reason."),
    "unsupported": Sign("∅", "unsupported", "TVM says that it does not implement this."),
    "crash": Sign("↯", "crash", "Killed by a signal, or by the memory limit."),
    "timeout": Sign("◷", "timeout", "Past the time limit."),
    "compiled": Sign("○", "compiled", "CUDA code was built, but there was no GPU to run it on. Not a pass."),
    "n/a": Sign("–", "n/a", "The release has no such frontend or feature, or predates the case's opset."),
    "not-run": Sign("?", "not-run", "The build or device was not available. The cell says how to get it."),
    "broken": Sign("!", "broken", "The harness or environment failed. Never counted against TVM."),
}

# These stand in the order of the bits that `marks` sets.
MARKS = (
    Sign("R", "as reported", "This is the failure that the report describes."),
    Sign("D", "different failure", "It fails, but not in the way that the report describes."),
    Sign("†", "fault of the build", "A known fault of this build explains the failure."),
    Sign("~", "flaky", "A repeat of this cell ended differently."),
    Sign("N", "note", "There is a doubt about the verdict, or the simulator found something."),
    Sign("o", "onnx's message", "onnx's own checker wrote the graded message, not TVM."),
    Sign("*", "needed a remedy", "It passes only with a step that TVM prescribes. The cell says which."),
    Sign("≈", "rounding", "The values are wrong by little more than rounding."),
    Sign("U", "unspecified", "The values differ only where ONNX does not settle them, as mostly on NaN."),
    Sign(
        "S", "simulator disagrees", "The card and the simulator reached different verdicts. Trust the card."
    ),
)
CAVEAT, FLAKY, BY_ONNX, NEEDED, UNSPECIFIED, DISAGREEMENT = (1 << place for place in (2, 3, 5, 6, 8, 9))


def marks(cell: Cell) -> int:
    """Returns one bit for each of MARKS but the last, which takes two cells to tell."""
    return (
        (cell.symptom is True)
        | (cell.symptom is False) << 1
        | bool(cell.caveat) << 2
        | cell.flaky << 3
        | bool(cell.note) << 4
        | (cell.credit == "onnx") << 5
        | bool(cell.needed) << 6
        | (cell.mismatch is not None and cell.mismatch.aspect == "rounding") << 7
        | cell.is_unspecified << 8
    )


def build_tags(build: BuildInfo) -> list[str]:
    """Returns the tags that stand beside the build's name wherever it is shown."""
    tags = ["third-party"] if build.kind == "third-party" else []
    if build.status != "ready":
        tags.append(build.status)
    elif build.recorded:
        tags.append("recorded")
    return tags


def provenance(build: BuildInfo, all_recorded: bool) -> list[tuple[str, str]]:
    kinds = {
        "official": "Upstream's release",
        "third-party": "A third-party build, not upstream's release",
        "user": build.origin and "The user's own build",
    }
    measured = build.measured
    if build.recorded and not all_recorded:
        measured = f"{measured or 'On an unknown date'}; recorded earlier, not run with this report"
    facts = {
        "Kind": kinds[build.kind],
        "Origin": build.origin,
        "Version": build.version,
        "Commit": build.commit,
        "Patched": {True: "yes", False: "no", None: None}[build.patched],
        "Optimisation": build.optimisation,
        "Measured": measured,
        "Frontends": ", ".join(map(str.title, build.frontends)),
        **{f"{frontend.title()} pipeline": pipeline for frontend, pipeline in build.pipeline.items()},
        "LLVM": build.llvm,
        "Python": build.python,
        "numpy": build.numpy,
        "onnx": build.onnx,
        "torch": build.torch,
        "apache-tvm-ffi": build.ffi,
        "GPU": build.gpu,
        "Driver": build.driver,
        "CUDA architecture": build.cuda_arch,
        "Simulated architecture": None if build.simulated_arch == build.cuda_arch else build.simulated_arch,
        "CUDA compiler": build.cuda_compiler,
        "Backend": build.backend,
        "Location": build.location,
        "Network isolation": build.isolation,
    }
    return [(name, value) for name, value in facts.items() if value]


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(part: int, whole: int) -> str:
    """Rounds a share, but never to 0% unless the part is empty, nor to 100% unless it is the whole."""
    rounded = round(100 * part / whole)
    if rounded == 0 and part:
        return "<1%"
    return ">99%" if rounded == 100 and part < whole else f"{rounded}%"
