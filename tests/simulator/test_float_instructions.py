"""Each instruction against numpy, or against exact fractions where numpy cannot round that way."""

import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from tests.simulator.device import kernel
from tests.simulator.samples import FLOATS, INTEGERS, TYPES, assert_same, rounded, samples

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_type = pytest.mark.parametrize("name", FLOATS)
MODES = ["rn", "rz", "rm", "rp"]


def flush(a):
    return np.where(np.abs(a) < np.finfo("f4").tiny, np.copysign(np.float32(0), a), a)


def finite_samples(name, inputs):
    arrays = samples(name, inputs)
    usable = np.logical_and.reduce([np.isfinite(a) & (a != 0) for a in arrays])
    return [a[usable] for a in arrays]


def assert_rounds(actual, mode, function, *arrays):
    exact = map(
        function,
        *([Fraction(x) for x in a.astype("f8" if a.dtype in FLOATS.values() else object)] for a in arrays),
    )
    np.testing.assert_array_equal(
        actual.astype("f8"), [rounded(value, actual.dtype, mode) for value in exact]
    )


@each_type
def test_arithmetic(device, name):
    a, b = samples(name, 2)
    for opcode, expected in {"add": a + b, "sub": a - b, "mul": a * b}.items():
        assert_same(device.apply(f"{opcode}.{name}", a.dtype, a, b), expected)
    assert_same(device.apply(f"neg.{name}", a.dtype, a), -a)
    assert_same(device.apply(f"abs.{name}", a.dtype, a), np.abs(a))
    if a.itemsize > 2:
        assert_same(device.apply(f"div.rn.{name}", a.dtype, a, b), a / b)
        assert_same(device.apply(f"rcp.rn.{name}", a.dtype, a), 1 / a)
        assert_same(device.apply(f"sqrt.rn.{name}", a.dtype, a), np.sqrt(a))
        assert_same(device.apply(f"copysign.{name}", a.dtype, a, b), np.copysign(b, a))


@each_type
def test_fma_rounds_once(device, name):
    a, b, c = finite_samples(name, 3)
    c[::2] = np.nan_to_num(-(a * b).astype("f8"), posinf=1, neginf=1).astype(a.dtype)[
        ::2
    ]  # cancels all but the error
    assert_rounds(device.apply(f"fma.rn.{name}", a.dtype, a, b, c), "rn", lambda x, y, z: x * y + z, a, b, c)


def test_a_tiny_addend_breaks_a_tie_of_bfloat16(device):
    a, b, c = (np.array(x, FLOATS["bf16"]) for x in ([17 / 16] * 2, [17 / 16] * 2, [2.0**-100, -(2.0**-100)]))
    assert device.apply("fma.rn.bf16", a.dtype, a, b, c).tolist() == [145 / 128, 144 / 128]


@pytest.mark.parametrize("name", ["f32", "f64"])
@pytest.mark.parametrize("mode", MODES[1:])
def test_directed_rounding(device, name, mode):
    a, b, c = finite_samples(name, 3)
    for opcode, function in {"add": operator.add, "mul": operator.mul, "div": operator.truediv}.items():
        assert_rounds(device.apply(f"{opcode}.{mode}.{name}", a.dtype, a, b), mode, function, a, b)
    assert_rounds(
        device.apply(f"fma.{mode}.{name}", a.dtype, a, b, c), mode, lambda x, y, z: x * y + z, a, b, c
    )


@each_type
def test_min_and_max_drop_nan_and_order_the_zeros(device, name):
    a, b = samples(name, 2)
    x, y = (np.where(v != v, np.nan, v.astype("f8")) for v in (a, b))
    zeros = (x == 0) & (y == 0)
    least, greatest = np.where(zeros, -(-x - y), np.fmin(x, y)), np.where(zeros, x + y, np.fmax(x, y))
    assert_same(device.apply(f"min.{name}", a.dtype, a, b), least.astype(a.dtype))
    assert_same(device.apply(f"max.{name}", a.dtype, a, b), greatest.astype(a.dtype))
    assert_same(
        device.apply(f"max.NaN.{name}", a.dtype, a, b),
        np.where((x != x) | (y != y), np.nan, greatest).astype(a.dtype),
    )


def test_ftz_flushes_inputs_and_results(device):
    a, b = samples("f32", 2)
    for opcode, function in {"add": np.add, "mul": np.multiply, "div.rn": np.divide}.items():
        assert_same(device.apply(f"{opcode}.ftz.f32", "f4", a, b), flush(function(flush(a), flush(b))))
    assert_same(device.apply("setp.eq.ftz.f32", bool, a, b), flush(a) == flush(b))
    assert_same(device.apply("cvt.ftz.f64.f32", "f8", a), flush(a).astype("f8"))


def test_sat_clamps_to_one_and_turns_nan_into_zero(device):
    a, b = samples("f32", 2)
    np.testing.assert_array_equal(device.apply("mul.sat.f32", "f4", a, b), np.nan_to_num(a * b).clip(0, 1))
    np.testing.assert_array_equal(device.apply("cvt.sat.f32.f32", "f4", a), np.nan_to_num(a).clip(0, 1))


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_pairs(device, name):
    a, b = samples(name, 2)
    words = a.view("u4"), b.view("u4")
    assert_same(device.apply(f"add.{name}x2", "u4", *words).view(a.dtype), a + b)
    assert_same(
        device.apply(f"set.lt.{name}x2.{name}x2", "u4", *words).view(a.dtype), (a < b).astype(a.dtype)
    )
    high, low = samples("f32", 2)
    packed = device.apply(f"cvt.rn.{name}x2.f32", "u4", high, low).view(a.dtype)
    assert_same(packed, np.stack([low, high], axis=1).ravel().astype(a.dtype))


@each_type
def test_comparisons_with_and_without_nan(device, name):
    a, b = samples(name, 2)
    unordered = np.isnan(a) | np.isnan(b)
    ordered = {"eq": a == b, "ne": (a < b) | (a > b), "lt": a < b, "le": a <= b, "gt": a > b, "ge": a >= b}
    relations = ordered | {f"{relation}u": holds | unordered for relation, holds in ordered.items()}
    for relation, expected in (relations | {"num": ~unordered, "nan": unordered}).items():
        assert_same(device.apply(f"setp.{relation}.{name}", bool, a, b), expected)
    for test, expected in {
        "finite": np.isfinite(a),
        "infinite": np.isinf(a),
        "notanumber": np.isnan(a),
    }.items():
        assert_same(device.apply(f"testp.{test}.{name}", bool, a), expected)


@pytest.mark.parametrize("source", TYPES)
@pytest.mark.parametrize("mode", MODES)
def test_conversions_to_floats(device, source, mode):
    [a] = finite_samples(source, 1)
    for name, dtype in FLOATS.items():
        assert_rounds(
            device.apply(f"cvt.{mode}.{name}.{source}", dtype, a[:150]), mode, operator.pos, a[:150]
        )


@each_type
def test_conversions_keep_zeros_infinities_and_nan(device, name):
    [a] = samples("f32")
    assert_same(device.apply(f"cvt.rn.{name}.f32", FLOATS[name], a), a.astype(FLOATS[name]))
    [a] = samples(name)
    assert_same(device.apply(f"cvt.rn.f32.{name}", "f4", a), a.astype("f4"))


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_every_16_bit_float_and_every_tie_between_two(device, name):
    every = np.arange(2**16, dtype="u2").view(FLOATS[name])
    singles = every.astype("f4")
    assert_same(device.apply(f"cvt.f32.{name}", "f4", every), singles)
    ties = singles[:-1] / 2 + singles[1:] / 2
    for a in (ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)):
        assert_same(device.apply(f"cvt.rn.{name}.f32", every.dtype, a), a.astype(every.dtype))


@pytest.mark.parametrize(
    ("name", "dtype"), [("e4m3x2", ml_dtypes.float8_e4m3fn), ("e5m2x2", ml_dtypes.float8_e5m2)]
)
def test_8_bit_floats_saturate(device, name, dtype):
    def expected(a):
        largest = float(ml_dtypes.finfo(dtype).max)
        return a.astype("f4").clip(-largest, largest).astype(dtype).astype("f4")

    every = np.arange(256, dtype="u1").view(dtype)
    assert_same(device.apply(f"cvt.rn.f16x2.{name}", "u4", every.view("u2")).view("f2"), every.astype("f2"))
    high, low = samples("f32", 2)
    packed = device.apply(f"cvt.rn.satfinite.{name}.f32", "u2", high, low).view(dtype)
    assert_same(packed.astype("f4"), expected(np.stack([low, high], axis=1).ravel()))
    halves = np.arange(2**16, dtype="u2").view("f2")
    packed = device.apply(f"cvt.rn.satfinite.{name}.f16x2", "u2", halves.view("u4")).view(dtype)
    assert_same(packed.astype("f4"), expected(halves))


@each_type
@pytest.mark.parametrize(
    ("mode", "whole"), [("rni", np.rint), ("rzi", np.trunc), ("rmi", np.floor), ("rpi", np.ceil)]
)
def test_conversions_to_integers_saturate(device, name, mode, whole):
    [a] = samples(name)
    assert_same(device.apply(f"cvt.{mode}.{name}.{name}", a.dtype, a), whole(a))
    for target, dtype in INTEGERS.items():
        limits = np.iinfo(dtype)
        for_nan = (limits.min or limits.max // 2 + 1) if 8 in (a.itemsize, dtype.itemsize) else 0
        expected = [
            for_nan if x != x else int(min(max(x, limits.min), limits.max))
            for x in whole(a.astype("f8")).tolist()
        ]
        assert_same(device.apply(f"cvt.{mode}.{target}.{name}", dtype, a), np.array(expected, dtype))


# Each function with its bound in the PTX ISA: in units of the last place, relative, and absolute.
APPROXIMATE = {
    "rcp.approx": (np.reciprocal, 1, 0, 0),
    "sqrt.approx": (np.sqrt, 0, 2**-23, 0),
    "rsqrt.approx": (lambda x: 1 / np.sqrt(x), 0, 2**-22.9, 0),
    "ex2.approx": (np.exp2, 2, 0, 0),
    "lg2.approx": (np.log2, 0, 2**-22, 2**-22),
    "sin.approx": (np.sin, 0, 0, 2**-20.5),
    "cos.approx": (np.cos, 0, 0, 2**-20.5),
    "tanh.approx": (np.tanh, 0, 2**-11, 0),
}


def assert_pushed_to(bound, exact, apply, setting):
    for direction in (1, -1):
        setting("APPROXIMATE", direction)
        pushed = apply()
        assert (abs(pushed - (exact + direction * bound)) <= 0.501 * np.spacing(abs(pushed))).all()


def last_place(exact):
    return 2.0 ** (np.floor(np.log2(abs(exact))) - 23)


@pytest.mark.parametrize("opcode", APPROXIMATE)
def test_approximate_instructions_are_exact_or_pushed_to_their_bounds(device, setting, opcode):
    function, places, relative, absolute = APPROXIMATE[opcode]
    [a] = samples("f32")
    assert_same(device.apply(f"{opcode}.f32", "f4", a), function(a.astype("f8")).astype("f4"))

    a = np.random.default_rng(0).uniform(0.01, 6, 500).astype("f4")
    exact = function(a.astype("f8"))
    bound = np.maximum(places * last_place(exact) + relative * abs(exact), absolute)
    assert_pushed_to(bound, exact, lambda: device.apply(f"{opcode}.f32", "f4", a), setting)


@pytest.mark.parametrize("opcode", ["div.approx.f32", "div.full.f32"])
def test_an_approximate_quotient_is_pushed_by_two_last_places(device, setting, opcode):
    a, b = np.random.default_rng(0).uniform(0.01, 6, (2, 500)).astype("f4")
    exact = a.astype("f8") / b
    assert_pushed_to(2 * last_place(exact), exact, lambda: device.apply(opcode, "f4", a, b), setting)


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_a_larger_angle_has_a_wider_bound_and_then_none(device, setting, name):
    for angle, kinds in (("0f439D0000", {"approximate"}), ("0fC39D8000", {"approximate", "large-angle"})):
        assert device.run(kernel(f"{name}.approx.f32 %r0, {angle};")).kinds == kinds  # 314 and -315
    a = np.linspace(6.3, 314, 500, dtype="f4")
    exact = getattr(np, name)(a.astype("f8"))
    assert_pushed_to(2**-14.7, exact, lambda: device.apply(f"{name}.approx.f32", "f4", a), setting)


def test_fast_division_gives_up_on_the_largest_divisors(device):
    a, b = np.float32([6, 2.0**127, np.inf]), np.float32([3, 2.0**127, 2.0**127])
    assert_same(device.apply("div.approx.ftz.f32", "f4", a, b), np.float32([2, 0, np.nan]))
    assert_same(device.apply("div.full.ftz.f32", "f4", a, b), np.float32([2, 1, np.inf]))


def test_only_an_approximate_instruction_that_ran_is_noted(device):
    body = "setp.eq.u32 %p0, %id, 1; @%p0 lg2.approx.f32 %r0, 0f40000000;"
    assert device.run(kernel(body), block=1).kinds == set()
    finding = device.run(kernel(body), block=2).finding
    assert (finding["category"], finding["kind"], finding["instruction"]) == (
        "note",
        "approximate",
        "lg2.approx.f32",
    )
