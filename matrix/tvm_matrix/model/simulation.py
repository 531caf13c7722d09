"""These types hold what the CUDA simulator saw of a cell."""

from typing import Literal

from tvm_matrix.model.words import Frozen, Value


class SimulatorFinding(Frozen):
    # A fault is the program's, a limit is the simulator's, and a note stops nothing.
    category: Literal["fault", "limit", "note"]
    kind: str
    kernel: str = ""
    message: str


class Simulation(Frozen):
    launches: int = 0
    instructions: int = 0
    cpu_seconds: float = 0
    # The kernel that was executing when the cell ended.
    running: str | None = None
    findings: tuple[SimulatorFinding, ...] = ()
    # The outputs with approximate instructions at each end of their error bounds, where they are others.
    # None if that was not tried.
    nudged: tuple[tuple[Value, ...], ...] | None = None
