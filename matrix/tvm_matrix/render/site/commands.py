"""Writes the command that reruns a cell, in two shell-quoted halves that the page joins."""

import shlex
from typing import Literal

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.model import TARGET_INFO, BuildInfo, CaseInfo
from tvm_matrix.render.site.table import Column

# Not the default folder, which may hold the very report that the command was copied from.
_OUT = "reports/rerun"


def case_half(case: CaseInfo) -> str:
    selector = case.selector or ("--suite", case.suite, "-k", case.id)
    command = ("run",) if selector[0].startswith("-") else ()
    return shlex.join(("tvm-matrix", *command, *selector))


def column_half(column: Column) -> str:
    lane, build = column
    attached = _is_attached(build)
    words = ["--tvm", f"{build.id}={build.location}" if attached else build.id]
    words += ["--frontend", lane.frontend, "--target", lane.target]
    target, arch = TARGET_INFO[lane.target], build.cuda_arch_for(lane.target)
    if target.compiles_cuda and arch and not (target.uses_card and build.gpu):
        words += ["--cuda-arch", arch]
    if build.backend in ("local", "docker") and not attached and not build.recorded:
        words += ["--backend", build.backend]
    return shlex.join([*words, "--no-cache", "--out", _OUT])


def binary_of(build: BuildInfo) -> Literal["at hand", "untested", "none"]:
    """Whether the build's id alone is enough to run it again."""
    known = catalog().get(build.id)
    if _is_attached(build) or (not build.recorded and build.status != "not-run"):
        return "at hand"
    if known is None:
        # A release newer than the catalog is looked for in the package index.
        return "none" if build.recorded and build.kind != "official" else "at hand"
    if not known.source:
        return "none"
    return "at hand" if known.tested else "untested"


def _is_attached(build: BuildInfo) -> bool:
    """Whether a rerun must name the build's location, which is not so for our images or recorded builds."""
    if not build.location or build.recorded:
        return False
    return build.backend != "docker" or build.origin.startswith("the image ")
