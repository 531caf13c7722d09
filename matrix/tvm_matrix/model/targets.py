"""This module holds the table of targets, and the lanes. The probe has a module for each target."""

from typing import Literal, NamedTuple, TypeAlias

from tvm_matrix.model.words import FRONTENDS, Frontend

Target: TypeAlias = Literal["cpu", "cuda", "cuda-sim"]


class TargetInfo(NamedTuple):
    label: str
    # It needs a build that can generate CUDA, and its cells depend on the architecture.
    compiles_cuda: bool = False
    # It needs a card to give a verdict.
    uses_card: bool = False
    # The target whose kernels the simulator executes. A verdict here never counts as one there.
    simulates: Target | None = None


TARGET_INFO: dict[Target, TargetInfo] = {
    "cpu": TargetInfo("CPU"),
    "cuda": TargetInfo("CUDA", compiles_cuda=True, uses_card=True),
    "cuda-sim": TargetInfo("simulated CUDA", compiles_cuda=True, simulates="cuda"),
}
TARGETS: tuple[Target, ...] = tuple(TARGET_INFO)
# Every build has it, so a failure of its canaries is one of the whole build.
HOST_TARGET: Target = "cpu"


def column_word(target: Target) -> str:
    """Names a target by its id, for a table. A simulated one must still say so."""
    return f"{target} (simulated)" if TARGET_INFO[target].simulates else target


class Lane(NamedTuple):
    """A lane is a frontend on a target. Builds are compared within one."""

    frontend: Frontend
    target: Target

    @property
    def label(self) -> str:
        return f"{self.frontend.title()} on {TARGET_INFO[self.target].label}"

    def __str__(self) -> str:
        """Names the lane for a sentence, in which the CPU goes without saying."""
        name = self.frontend.title()
        return name if self.target == HOST_TARGET else f"{name} ({TARGET_INFO[self.target].label})"


LANES = tuple(Lane(frontend, target) for target in TARGETS for frontend in FRONTENDS)
