from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solekit.live.verdicts import number_for, shown

STEP = {"quality": "ok", "verdict": "above", "fsa_deg": 12.0, "strike": "rearfoot"}
STEP |= {"band_low_deg": 0.0, "band_high_deg": 5.0}


def on_the_page(value, digits):
    return Decimal(str(value)).quantize(Decimal(10) ** -digits, ROUND_HALF_UP)


@settings(max_examples=300)
@given(st.integers(-900, 900), st.integers(1, 200), st.integers(-100, 300))
def test_the_number_bears_its_verdict_out(low, width, offset):
    low_deg, high_deg, fsa_deg = low / 100, (low + width) / 100, (low + offset) / 100
    verdict = "below" if fsa_deg < low_deg else "above" if fsa_deg > high_deg else "in_band"
    shown_deg, digits = number_for(fsa_deg, low_deg, high_deg, verdict)
    read, low, high = (
        on_the_page(shown_deg, digits),
        on_the_page(low_deg, 1),
        on_the_page(high_deg, 1),
    )
    assert verdict == ("below" if read < low else "above" if read > high else "in_band")
    assert abs(shown_deg - fsa_deg) < 0.16


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"gait": "hopping"}, "Hopping, not running"),
        ({"quality": "fault", "verdict": "unmeasured"}, "A cell is faulty"),
        ({"quality": "gap", "verdict": "unmeasured"}, "Samples were lost"),
        ({"verdict": "unfamiliar"}, "Unlike the model's steps"),
    ],
)
def test_a_step_that_cannot_be_judged_has_a_reason_and_no_angle(change, reason):
    step = shown(STEP | change, feedback=True)
    assert [step[key] for key in ("fsa_deg", "strike", "advice")] == [None, "", reason]
