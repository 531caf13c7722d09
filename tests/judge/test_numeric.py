import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.support import environment
from tvm_matrix.judge.numeric import first_mismatch
from tvm_matrix.values import from_value, to_value

ANY_ARRAY = arrays.arrays(
    arrays.boolean_dtypes()
    | arrays.integer_dtypes()
    | arrays.unsigned_integer_dtypes()
    | arrays.floating_dtypes(),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
)


def summary(expected, actual, rtol=1e-4, atol=1e-5):
    mismatch = first_mismatch([to_value(expected)], [to_value(actual)], rtol, atol)
    return mismatch and mismatch.summary


@given(ANY_ARRAY)
def test_an_array_survives_storage_and_equals_itself(array):
    stored = from_value(to_value(array))
    np.testing.assert_array_equal(stored, array)
    assert (stored.dtype.name, stored.shape) == (array.dtype.name, array.shape)
    assert summary(array, stored, 0, 0) is None


@given(st.integers(-(2**62), 2**62))
def test_no_tolerance_hides_an_integer_that_is_off_by_one(number):
    assert summary(np.int64(number), np.int64(number + 1), 1, 10).startswith("values")


@pytest.mark.parametrize(
    ("expected", "actual", "start"),
    [
        (np.int64([1]), np.int32([1]), "dtype of output 0: int32[1] where int64[1]"),
        (np.float32([1]), np.float32(1), "shape of output 0: float32[] where float32[1]"),
        (np.float32([np.nan]), np.float32([0]), "values of output 0: 1 of 1"),
        (np.float32([np.inf]), np.float32([-np.inf]), "values"),
        (np.float32([1, 2]), np.float32([1, 2.01]), "values of output 0: 1 of 2 differ; at [1]"),
        (np.array(["a"]), np.array(["b"]), "values"),
        (np.array([1], ml_dtypes.int4), np.array([2], ml_dtypes.int4), "values"),
        (np.array([1], ml_dtypes.bfloat16), np.array([2], ml_dtypes.bfloat16), "values"),
        ([np.float32([1])], np.float32([1]), "structure"),
        ([np.float32([1])], [np.float32([3])], "values"),
        (None, np.float32([1]), "structure"),
    ],
)
def test_differences(expected, actual, start):
    assert summary(expected, actual).startswith(start)


def test_floats_pass_within_the_tolerance_and_nan_equals_nan():
    assert summary(np.float32([1, np.nan, -0.0]), np.float32([1.00005, -np.nan, 0.0])) is None


def test_a_missing_output_is_a_mismatch():
    one = to_value(np.float32(1))
    assert first_mismatch([one, one], [one], 0, 0).summary.startswith("count")


def test_plain_values_are_judged_without_the_slow_import_of_ml_dtypes():
    code = "import sys, tvm_matrix as m; m.run; m.values.numpy_dtype('int8'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=environment(), text=True).split()
    assert "numpy" in loaded
    assert not {"ml_dtypes", "onnx", "onnxruntime"}.intersection(loaded)
