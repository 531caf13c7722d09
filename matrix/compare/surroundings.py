"""What else differs between two builds, and so may be the cause of a change that is put down to TVM."""

from matrix.compare.changes import CLAIMS
from matrix.compare.comparison import Comparison
from matrix.compare.findings import listed
from matrix.compare.speed import Speeds
from matrix.model import TARGET_INFO


def other_differences(comparison: Comparison, speeds: Speeds) -> str | None:
    """A sentence, if a cell changed and the builds differ in something that it used."""
    changes = comparison.of_kind(*CLAIMS)
    changes += [one.pair for one in (*speeds.worse, *speeds.better)]
    old, new = comparison.old.build, comparison.new.build
    pairs = {
        "LLVM": (_major(old.llvm), _major(new.llvm)),
        "numpy": (old.numpy, new.numpy),
        "onnx": (old.onnx, new.onnx),
        "torch": (old.torch, new.torch),
    }
    if any(TARGET_INFO[change.lane.target].compiles_cuda for change in changes):
        pairs["the CUDA compiler"] = old.cuda_compiler, new.cuda_compiler
    differing = [
        f"{name} ({was} → {now})" for name, (was, now) in pairs.items() if was and now and was != now
    ]
    if not (changes and differing):
        return None
    return f"The builds also differ in {listed(differing)}, so a change need not be TVM's own."


def _major(version: str | None) -> str | None:
    """Newer releases tell no more of their LLVM."""
    return version and version.partition(".")[0]
