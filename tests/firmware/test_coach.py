import math

import pytest

from solekit.board.settings import Session
from solekit_device import records
from solekit_device.wearable.coach import Coach

STEP_MS = 350


def coach_for(**session):
    return Coach(Session(runner="A", **session).model_dump(mode="json"), [0, 1])


def cues(coach, angles_deg, step_ms=STEP_MS):
    """The name of each step's cue, with the feet alternating."""
    given = []
    for step, angle_deg in enumerate(angles_deg):
        verdict = coach.judge(step % 2, angle_deg, 0.5)
        given.append(records.CUE_NAMES[coach.cue(verdict, step * step_ms)])
        coach.note_step(step % 2, verdict, step * step_ms)
    return given


def test_only_steps_outside_the_band_are_cued():
    coach = coach_for(band_deg=(0, 8), relative=False)
    assert cues(coach, [-0.1, 0, 4, 8, 8.1]) == ["too_low", "", "", "", "too_high"]


@pytest.mark.parametrize(
    ("band_deg", "verdict"),
    [
        ((0, 8), "below"),
        ((-4, 4), "uncertain"),
        ((-10, 0), "uncertain"),
        ((-20, -10), "uncertain"),
        ((-30, 0), "in_band"),
    ],
)
def test_where_the_heel_stays_up_the_coach_does_not_guess(band_deg, verdict):
    coach = coach_for(band_deg=band_deg, relative=False)
    found = coach.judge(0, -5.0, 0.0, heel_up=True)
    assert records.VERDICT_NAMES[found] == verdict
    assert records.CUE_NAMES[coach.cue(found, 0)] == ("too_low" if verdict == "below" else "")


def test_a_relative_band_lies_around_each_foots_first_steps():
    coach = coach_for(band_deg=(-6, -2), baseline_steps=3)
    assert cues(coach, [20, 10, 21, 11, 90, 12]) == [""] * 6
    assert coach.bands == [(15, 19), (5, 9)]


@pytest.mark.parametrize(("fsa_deg", "novelty"), [(30, 1.01), (30, math.nan), (math.nan, 0.5)])
def test_an_unfamiliar_step_gets_no_correction_and_places_no_band(fsa_deg, novelty):
    coach = coach_for(baseline_steps=1)
    assert coach.judge(0, fsa_deg, novelty) == records.UNFAMILIAR
    assert coach.cue(records.UNFAMILIAR, 0) == records.NO_CUE
    assert coach.bands == [None, None]


def test_feedback_fades_and_is_silent_in_its_blocks():
    coach = coach_for(band_deg=(0, 8), relative=False, fade_min=4, silent_min=[(1, 2)])
    each_second = cues(coach, [20] * 300, step_ms=1000)
    a_minute = [each_second[at : at + 60].count("too_high") for at in range(0, 300, 60)]
    assert a_minute == [60, 0, 30, 15, 0]
    assert [coach.is_cueing(1000 * at) for at in range(300)] == list(map(bool, each_second))


def test_a_phase_without_feedback_is_judged_in_silence():
    coach = coach_for(band_deg=(0, 8), relative=False, feedback=False)
    assert coach.judge(0, 20, 0.5) == records.ABOVE
    assert set(cues(coach, [20] * 10)) == {""}


@pytest.mark.parametrize(("step_ms", "expected"), [(400, "too_slow"), (350, ""), (300, "too_fast")])
def test_cadence_is_cued_now_and_then(step_ms, expected):
    coach = coach_for(band_deg=(0, 8), relative=False, cadence_spm=(165, 180))
    given = [cue for cue in cues(coach, [4] * (30_000 // step_ms), step_ms) if cue]
    assert given == [expected] * 3 * bool(expected)


def test_cannot_measure_comes_ever_more_rarely():
    coach = coach_for()
    warned_s = [second for second in range(900) if coach.should_warn(1000 * second, True)]
    assert warned_s == [0, 30, 90, 210, 450, 750]


def test_a_foot_that_gives_no_steps_is_noticed():
    coach = coach_for()
    for step in range(13):
        assert not coach.should_warn(700 * step, False)
        coach.note_step(0, records.IN_BAND, 700 * step)
    assert coach.should_warn(700 * 13, False)
