"""Which peaks of memory the site charts."""

from tests.made import record
from tests.render.site.samples import table_of
from tests.timings import timed
from tvm_matrix.render.site.speed import speed_charts
from tvm_matrix.results.matrix import matrix_of


def charted(old, new):
    return speed_charts(table_of(matrix_of(record({"a 0.25": old, "a 0.26": new}))))


def test_withdrawn_peaks_are_not_offered():
    seen = timed(1, peak_mib=None)
    assert list(charted(seen, seen)["metrics"]) == ["latency_ms", "compile_s"]


def test_a_peak_by_an_unknown_method_is_not_drawn_beside_todays():
    (chart,) = charted(timed(1, run="earlier"), timed(1, peak_mib=250, memory_method=1))["charts"]
    (line,) = chart["metrics"]["peak_mib"]["lines"]
    assert [point["median"] for point in line["points"]] == [250]
    assert chart["metrics"]["peak_mib"]["changes"] == []
