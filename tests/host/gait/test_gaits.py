"""Which movement a step is, on the host and by the firmware."""

from dataclasses import replace

import numpy as np
import pytest

import solekit
from solekit.gait.detection import detect_steps
from solekit_device.fixed import ONE
from solekit_device.gait import GAIT_NAMES, Gaits
from tests.host.gait.strides import strides


def changed(recording, change):
    feet = {s: replace(f, force_n=change(s, f.force_n)) for s, f in recording.feet.items()}
    return replace(recording, feet=feet)


def together(recording):
    return changed(recording, lambda side, _: recording.feet["left"].force_n)


def on_one_leg(recording):
    return changed(recording, lambda side, force_n: force_n * (side == "left"))


def toes_first(recording):
    return changed(recording, lambda side, force_n: force_n[:, ::-1])


def timed(stance_s, stride_s):
    return strides(stance_s=stance_s, stride_s=stride_s, rate_hz=100)


@pytest.mark.parametrize(
    ("gait", "recording"),
    [
        ("running", timed(0.25, 0.7)),
        pytest.param("running", timed(0.47, 0.88), id="slow jog without flight"),
        pytest.param("running", timed(0.32, 0.56), id="quick shuffle"),
        ("walking", timed(0.65, 1.05)),
        ("stairs", toes_first(timed(0.7, 1.1))),
        ("hopping", together(timed(0.27, 0.45))),
        ("hopping", on_one_leg(timed(0.4, 0.65))),
        ("jumping", together(timed(0.9, 1.3))),
    ],
)
def test_host_and_firmware_name_the_gait(gait, recording):
    steps, gaits = detect_steps(recording, features="onset"), Gaits(feet=2)
    assert set(steps["gait"]) == {gait}
    on_board = [
        gaits.classify(
            int(step.side == "right"),
            round(1000 * step.contact_time_s),
            round(1000 * step.stance_duration_s),
            round(ONE * np.nan_to_num(step.fore_share_60ms)),
        )
        for step in steps.itertuples()
    ]
    # A board needs two steps to see a rhythm, and knows a jump only from its second foot.
    settled = on_board[1::2] if gait == "jumping" else on_board[2:]
    assert {GAIT_NAMES[code] for code in settled} == {gait}


def test_a_slow_jog_gets_angles_and_a_walk_is_named():
    jog, walk = (solekit.steps(timed(*times), "starter") for times in ((0.45, 0.88), (0.55, 0.95)))
    assert not jog.table["unfamiliar"].any()
    assert walk.table["unfamiliar"].all()
    assert "20 of 20 steps are walking, not running." in walk.notes
