import pytest
from hypothesis import given
from hypothesis import strategies as st

from tvm_matrix.onnx_tools.dimensions import resolve_dims


@pytest.mark.parametrize(
    ("names", "chosen", "name", "size"),
    [
        (["past", "seq", "past + seq"], {}, "past + seq", 4),
        (["past", "seq", "past + seq"], {"past": 5}, "past + seq", 7),
        (["past_sequence_length", "past_sequence_length + 1"], {}, "past_sequence_length + 1", 3),
        (["s0", "2*s0 - 1"], {"s0": 4}, "2*s0 - 1", 7),
        (["h", "floor(h/2)"], {"h": 9}, "floor(h/2)", 4),
        (["past_seq", "seq", "total_seq"], {"seq": 1}, "total_seq", 3),
        (["seq-len", "batch size"], {}, "seq-len", 2),
        (["n", "n/0", "__import__('os').nice(n)"], {}, "n/0", 2),
    ],
)
def test_a_dimension_follows_those_that_it_is_named_for(names, chosen, name, size):
    assert resolve_dims(names, chosen, 2)[name] == size


@given(st.integers(2, 300))
def test_the_terms_follow_a_sum_that_is_given(total):
    sizes = resolve_dims(["past", "seq", "past + seq"], {"past + seq": total}, 2)
    assert sizes["past"] + sizes["seq"] == sizes["past + seq"] == total


@given(st.lists(st.text("ab+-*/%() 019,", max_size=12), max_size=4))
def test_any_names_get_sizes(names):
    sizes = resolve_dims(["a", *names], {}, 2)
    assert all(sizes[name] >= 0 for name in names)
