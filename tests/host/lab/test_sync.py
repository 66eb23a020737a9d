from dataclasses import replace

import numpy as np
import pytest

from solekit.errors import SolekitError
from solekit.formats import read_insole
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync
from solekit.lab.sync.forces import sync_forces
from solekit.lab.sync.trigger import sync_trigger
from solekit.recordings import Channel
from tests.host.formats.command import run_json
from tests.host.gait.strides import strides
from tests.host.lab.trials import on_own_clock, trial, with_stamps


def worst_error_s(found, truth, *lab_s):
    return np.abs(found.to_insole(np.array(lab_s)) - truth.to_insole(np.array(lab_s))).max()


def totals(insole):
    return [Channel(foot.time_s, foot.total_n) for foot in insole.feet.values()]


def belt(feet):
    return [Channel(feet[0].time_s, sum(foot.values for foot in feet))]


def test_real_insoles_and_plates_are_matched_unaided(shared_data):
    folder = shared_data / "formats" / "paired_loadsol_plates"
    found = Sync(**run_json("sync", folder / "insoles.txt", folder / "plates.c3d"))
    assert found.offset_s == pytest.approx(5.83, abs=0.03)
    assert found.to_insole(5.233) == pytest.approx(11.060, abs=0.01)  # the stamp
    assert found.to_insole(21.15) - 21.15 == pytest.approx(5.8625, abs=0.015)
    assert found.correlation > 0.9 > 0.5 > found.rival_correlation


@pytest.mark.parametrize("truth", [Sync(-12.3456, 0), Sync(0.7, -150), Sync(1.7e9, 3000)])
def test_running_is_matched_with_its_drift(shared_data, truth):
    run = trial(shared_data)
    found = synchronise(on_own_clock(run.insole, truth.offset_s, truth.drift_ppm), run.plates)
    assert worst_error_s(found, truth, 0, 30) < 0.001


def test_one_noisy_miscalibrated_insole_with_dropouts_is_matched(shared_data):
    run, random = trial(shared_data, "RBDS028"), np.random.default_rng(0)
    foot = run.insole.feet["left"]
    force_n = foot.force_n * [1.2, 0.8] + random.normal(15, 8, foot.force_n.shape)
    force_n[np.repeat(random.random(300) < 0.08, 10)] = np.nan
    insole = replace(run.insole, feet={"left": replace(foot, force_n=force_n)})
    assert (
        worst_error_s(synchronise(on_own_clock(insole, 4, 500), run.plates), Sync(4, 500), 0, 30)
        < 0.01
    )


def test_drift_is_followed_through_a_long_trial(shared_data):
    files = sorted((shared_data / "running" / "recordings").iterdir())[:12]
    parts = [totals(read_insole(file)) for file in files]
    time_s, truth = np.arange(36_000) / 100, Sync(-3.3, 2500)  # 0.9 s by the end
    feet = [Channel(time_s, np.concatenate([part[i].values for part in parts])) for i in (0, 1)]
    found = sync_forces([Channel(truth.to_insole(time_s), foot.values) for foot in feet], feet)
    assert worst_error_s(found, truth, 0, 360) < 0.001


def test_strides_that_are_all_alike_are_refused():
    feet = totals(strides())
    with pytest.raises(SolekitError, match="ambiguous"):
        sync_forces(
            feet, [Channel(plate.time_s[600:2600], plate.values[600:2600]) for plate in belt(feet)]
        )


@pytest.mark.parametrize("name", ["RBDS001_25", "RBDS008_35", "RBDS021_45", "RBDS028_25"])
def test_other_strides_of_the_same_run_are_refused(shared_data, name):
    feet = totals(read_insole(shared_data / "running" / "recordings" / f"{name}.csv.gz"))
    early = [Channel(foot.time_s[:1500], foot.values[:1500]) for foot in feet]
    late = [Channel(foot.time_s[1500:], foot.values[1500:]) for foot in feet]
    with pytest.raises(SolekitError, match="ambiguous"):
        sync_forces(early, belt(late))


def test_an_empty_plate_is_refused():
    feet = totals(strides())
    with pytest.raises(SolekitError, match="No plate is stood on"):
        sync_forces(feet, [Channel(feet[0].time_s, feet[0].values * 0 - 230)])


def pulses(at_s, *, start_s, end_s, rate_hz, idle=0.0):
    time_s = np.arange(start_s, end_s, 1 / rate_hz)
    since_s = time_s - np.array(at_s)[:, None]
    return Channel(
        time_s, np.where(((since_s >= 0) & (since_s < 0.05)).any(axis=0), 5 - idle, idle)
    )


def test_a_trigger_gives_offset_and_drift_though_the_lab_missed_a_pulse():
    truth, lab_s = Sync(7.25, 800), np.array([-4.0, 1.0, 9.5, 58.0])
    insole = pulses(truth.to_insole(lab_s), start_s=0, end_s=70, rate_hz=200, idle=5.0)
    found = sync_trigger(insole, pulses(lab_s, start_s=0, end_s=60, rate_hz=1000))
    assert worst_error_s(found, truth, 0, 60) < 0.004
    assert sync_trigger(insole, 0.0).offset_s == pytest.approx(truth.to_insole(-4.0), abs=0.003)


def test_an_even_train_of_pulses_and_a_silent_channel_are_refused():
    train = pulses(np.arange(0.5, 30), start_s=0, end_s=30, rate_hz=100)
    with pytest.raises(SolekitError, match="more than one way"):
        sync_trigger(train, train)
    with pytest.raises(SolekitError, match="clear pulses"):
        sync_trigger(train, Channel(train.time_s, train.values * 0))


def test_a_trigger_is_found_by_name(shared_data):
    run = trial(shared_data)
    insole = replace(
        run.insole, channels={"Sync In": pulses([3.0], start_s=0, end_s=30, rate_hz=100)}
    )
    plates = replace(run.plates, channels={"TTL": pulses([1.0], start_s=0, end_s=30, rate_hz=300)})
    assert synchronise(insole, plates, trigger="sync_in=ttl").offset_s == pytest.approx(2, abs=0.01)
    with pytest.raises(SolekitError, match=r"no channel 'sync in'\. It has: TTL"):
        synchronise(insole, plates, trigger="sync in")


def test_stamps_at_both_ends_match_markers_alone(shared_data):
    markers, insole = with_stamps(trial(shared_data))
    found = synchronise(on_own_clock(insole, 8.1234, 1200), markers)
    assert found.method == "stamps"
    assert worst_error_s(found, Sync(8.1234, 1200), 0, 30) < found.uncertainty_s < 0.005


@pytest.mark.parametrize("ends", [(False, False), (True, False)])
def test_markers_without_both_stamps_are_refused(shared_data, ends):
    markers, insole = with_stamps(trial(shared_data), ends=ends)
    with pytest.raises(SolekitError, match="do not show a stamp near each end"):
        synchronise(insole, markers)
