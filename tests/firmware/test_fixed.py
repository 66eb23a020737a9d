import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solekit_device.fixed import ONE, ln, ratio


@given(st.integers(1, 2**30 - 1), st.floats(0, 4))
def test_ratio_is_the_quotient(whole, share):
    part = min(int(whole * share), 2**30 - 1)
    assert ratio(part, whole) / ONE == pytest.approx(part / whole, abs=1e-4, rel=2e-4)


def test_ratio_is_held_within_its_range():
    assert [ratio(-5, 10), ratio(10, 0), ratio(2**30 - 1, 1)] == [0, 64 * ONE, 64 * ONE]


@given(st.integers(1, 32_767))
def test_ln_is_the_natural_logarithm(number):
    assert ln(number) / ONE == pytest.approx(math.log(number), abs=3e-4)
