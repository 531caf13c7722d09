"""This module finds what differs between two builds besides TVM, and so may cause a change."""

from tvm_matrix.comparing.changes import CLAIMS
from tvm_matrix.comparing.comparison import Comparison
from tvm_matrix.comparing.speed import compare_speeds
from tvm_matrix.model import TARGET_INFO, BuildInfo
from tvm_matrix.wording import listed


def other_differences(comparison: Comparison) -> str | None:
    """Returns a sentence if a cell changed and the builds differ in something that it used."""
    changes, speeds = comparison.of_kind(*CLAIMS), compare_speeds(comparison)
    changes += [one.pair for one in (*speeds.worse, *speeds.better)]
    with_cuda = any(TARGET_INFO[change.lane.target].compiles_cuda for change in changes)
    tools = differing_tools(comparison.old.build, comparison.new.build, with_cuda)
    if not (changes and tools):
        return None
    differing = [f"{name} ({was} → {now})" for name, (was, now) in tools.items()]
    return f"The builds also differ in {listed(differing)}, so a change need not be TVM's own."


def differing_tools(old: BuildInfo, new: BuildInfo, with_cuda: bool) -> dict[str, tuple[str, str]]:
    """Returns the two versions of each tool that differs, where both are known."""
    pairs = {
        "LLVM": (_major(old.llvm), _major(new.llvm)),
        "numpy": (old.numpy, new.numpy),
        "onnx": (old.onnx, new.onnx),
        "torch": (old.torch, new.torch),
    }
    if with_cuda:
        pairs["the CUDA compiler"] = old.cuda_compiler, new.cuda_compiler
    return {name: (was, now) for name, (was, now) in pairs.items() if was and now and was != now}


def _major(version: str | None) -> str | None:
    """Keeps the major version, because newer releases of TVM tell no more of their LLVM."""
    return version and version.partition(".")[0]
