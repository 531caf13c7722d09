"""Without a GPU, a `cuda` cell only compiles, so it can be taken from the `cuda-sim` cell of its case."""

from tvm_matrix.model import Observation


def until_compiled(simulated: Observation, why_not_run: str) -> Observation | None:
    """Returns what the cell would have shown had it stopped after compiling, or None if that is not known."""
    if simulated.cubin_bytes is not None:
        seconds = {stage: took for stage, took in simulated.seconds.items() if stage in ("import", "compile")}
        return Observation(
            ending="compiled",
            stage="compile",
            detail=why_not_run,
            cubin_bytes=simulated.cubin_bytes,
            seconds=seconds,
        )
    untouched = simulated.simulation and not simulated.simulation.findings
    if untouched and simulated.ending == "raised" and simulated.stage in ("import", "compile"):
        return simulated.model_copy(update={"simulation": None})
    return None
