import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.timings import series, timing
from tvm_matrix.judge.speed import differences, obstacle
from tvm_matrix.judge.speed_words import amount, change_phrase, conditions

ROUNDS = st.lists(st.floats(0.001, 10_000), min_size=3, max_size=5)


def changes(old, new, unoptimised=False):
    return [change_phrase(one) for one in differences(old, new, unoptimised) if one.is_change]


@given(ROUNDS, ROUNDS)
def test_a_change_leaves_a_gap_between_the_ranges_and_is_the_same_from_either_side(old, new):
    forth, back = changes(timing(*old), timing(*new)), changes(timing(*new), timing(*old))
    assert len(forth) == len(back)
    if forth:
        assert max(old) < min(new) or max(new) < min(old)
        assert ("slower" in forth[0]) == ("faster" in back[0]) == (new[0] > old[0])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (timing(180), timing(1680), ["runs 9.3 times slower"]),
        (timing(100), timing(50), ["runs 2.0 times faster"]),
        (timing(100), timing(109), []),
        (timing(100), timing(120), ["runs 1.2 times slower"]),
        (timing(100, 100, 130), timing(140), []),
        (timing(0.004), timing(0.012), []),
        (timing(100), timing(120, run="later"), []),
        (timing(100), timing(130, run="later"), ["runs 1.3 times slower"]),
        (timing(100, onnxruntime=series(10)), timing(200, run="later", onnxruntime=series(20)), []),
        (timing(1), timing(1, compile_s=3), ["compiles 3.0 times slower"]),
        (timing(1), timing(1, peak_mib=250), ["takes 2.5 times more memory"]),
        (timing(1, peak_mib=2), timing(1, peak_mib=6), []),
        (timing(100), timing(100, recommended=25), ["runs 4.0 times faster"]),
        (timing(10, compile_s=None), timing(30, compile_s=None), ["compiles and runs 3.0 times slower"]),
    ],
)
def test_only_a_change_beyond_the_noise_is_reported(old, new, said):
    assert changes(old, new) == said


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (timing(900, machine="there"), "machine"),
        (timing(900, cpu="native"), "settings"),
        (timing(900, threads=2), "settings"),
        (timing(900, compile_s=None), "work"),
        (timing(900, 900), "rounds"),
        (timing(), "untimed"),
    ],
)
def test_unlike_timings_are_not_compared(new, cause):
    assert obstacle(timing(100), new) == cause
    assert changes(timing(100), new) == []


def test_an_unoptimised_build_is_not_blamed_for_compiling_slowly():
    assert changes(timing(1), timing(3, compile_s=9), unoptimised=True) == ["runs 3.0 times slower"]
    assert changes(timing(1, compile_s=None), timing(9, compile_s=None), unoptimised=True) == []


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "CPU time on 1 thread of Z80, compiled for a generic CPU"),
        ({"cpu": "native"}, "CPU time on 1 thread of Z80, compiled for a generic CPU"),
        ({"cpu": "native", "compiled_for": "z80"}, "CPU time on 1 thread of Z80, compiled for that CPU"),
        ({"compiled_for": "", "threads": 4, "clock": "wall"}, "wall time on 4 threads of Z80"),
        ({"compiled_for": "", "on_card": True, "clock": "wall"}, "wall time on Z80"),
    ],
)
def test_the_conditions_say_only_what_was_so(fields, said):
    assert conditions(timing(1, **fields)) == said


def test_amounts_keep_three_digits():
    assert [amount("latency_ms", value) for value in (0.01234, 99.96, 999.7, 1680)] == [
        "0.0123 ms", "100 ms", "1 s", "1.68 s",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("old", "new", "compared"),
    [
        ({"memory_method": 1}, {"memory_method": 1}, True),
        ({}, {"memory_method": 1}, False),
        ({"memory_method": 1}, {"memory_method": 2}, False),
        ({}, {}, False),
        ({"memory_method": 1, "peak_mib": None}, {"memory_method": 1}, False),
    ],
)
def test_peaks_of_two_runs_are_compared_only_by_one_known_method(old, new, compared):
    found = differences(timing(1, run="earlier", **old), timing(1, peak_mib=250, **new))
    metrics = [difference.metric for difference in found]
    assert metrics == ["latency_ms", "compile_s", *(["peak_mib"] if compared else [])]
