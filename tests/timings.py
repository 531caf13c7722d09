"""Timings with chosen figures."""

from tests.made import SEEN
from tvm_matrix.model import Metrics, Series, Timing


def series(*latencies, compile_s=1.0, peak_mib=100.0):
    """One latency stands for three rounds that agree."""
    rounds = latencies * 3 if len(latencies) == 1 else latencies
    return Series(rounds=[Metrics(latency_ms=one, compile_s=compile_s, peak_mib=peak_mib) for one in rounds])


def timing(*latencies, compile_s=1.0, peak_mib=100.0, recommended=None, **fields):
    pipelines = {"default": series(*latencies, compile_s=compile_s, peak_mib=peak_mib)}
    pipelines |= {"recommended": series(recommended)} if recommended else {}
    return Timing(**{"machine": "here", "processor": "Z80", "run": "one", "pipelines": pipelines, **fields})


def timed(*latencies, outcome="pass", **fields):
    return SEEN[outcome].model_copy(update={"timing": timing(*latencies, **fields)})
