import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.judge.test_outcomes import judge, raised
from tvm_matrix.errors import BadInput
from tvm_matrix.judge.patterns import found_in
from tvm_matrix.model import Caveat, Symptom

SLOW = r"(\w+ ?)+ must match"
REFUSAL = raised("the first input shape at dim 0 is 37 and the second input shape at dim 0 is 53, sadly")


@pytest.mark.parametrize(
    ("given", "owner"),
    [
        ({"reason": SLOW, "invalid": True}, "reason of a/b"),
        ({"symptom": Symptom(outcome="error", pattern=SLOW)}, "symptom of a/b"),
        ({"caveats": (Caveat(text="t", pattern=SLOW),)}, "caveat of x"),
    ],
)
def test_a_slow_pattern_is_refused_by_name_and_the_next_one_works(given, owner):
    with pytest.raises(BadInput, match=f"{owner}: the pattern"):
        judge(REFUSAL, **given)
    assert judge(REFUSAL, r"DIM \d+ is", invalid=True).outcome == "pass"


@given(st.sampled_from(["a+", "^(é|b)$", r"\n.?", "A|0"]), st.lists(st.text("abÉ0\n\ud800"), max_size=3))
def test_it_finds_what_re_finds(pattern, texts):
    assert found_in(pattern, texts, "") == any(re.search(pattern, text, re.IGNORECASE) for text in texts)
