"""The worn firmware, from the voltages on its pins to its cues and its log."""

import numpy as np
import pandas as pd
import pytest

from solekit.board.doctor import doctor
from solekit.board.flashing import flash
from solekit.board.parity import check
from solekit.board.ports import connect
from solekit.board.settings import Session
from solekit.board.starting import start
from solekit.errors import SolekitError
from solekit.formats import read_insole
from solekit.gait.detection import detect_steps
from solekit.strike import predict_steps, starter_model
from solekit.strike.training import train
from solekit_device.wearable.log import SYNC_EVERY_MS
from tests.host.board.running import (
    BUZZER_PIN,
    EVERY_STEP_CUED,
    MOTOR_PIN,
    SYNC_LED_PIN,
    cues_heard,
    run,
    scene_start_s,
    toggles,
    whole_steps,
)


def test_steps_and_angles_match_those_of_the_clean_forces(wearer, recording):
    _, log = run(wearer, whole_steps(wearer, recording))
    clean = predict_steps(recording, starter_model())
    assert log.steps["side"].tolist() == clean["side"].tolist()
    assert np.abs(log.steps["contact_time_s"] - clean["contact_time_s"]).max() < 0.005
    assert np.sqrt(np.mean((log.steps["fsa_deg"] - clean["fsa_deg"]).to_numpy() ** 2)) < 1


def test_the_cues_on_the_pins_match_the_band(wearer, recording):
    wearer.start(band_deg=(-1, 1), baseline_steps=5, phase="during")
    changes, log = run(wearer, whole_steps(wearer, recording))
    steps = log.steps
    clear = steps[
        np.minimum(*(abs(steps["fsa_deg"] - steps[f"band_{end}_deg"]) for end in ("low", "high")))
        > 0.05
    ]
    assert ((clear["cue"] == "too_high") == (clear["fsa_deg"] > clear["band_high_deg"])).all()
    assert ((clear["cue"] == "too_low") == (clear["fsa_deg"] < clear["band_low_deg"])).all()

    cued, heard = steps[steps["cue"] != ""], cues_heard(changes)
    assert set(cued["cue"]) == {"too_high", "too_low"}
    assert heard["cue"].tolist() == cued["cue"].tolist()
    lift_off_s = (cued["contact_time_s"] + cued["stance_duration_s"]).to_numpy()
    assert np.abs(heard["time_s"] - lift_off_s).max() < 0.05
    buzzer, motor = ([c.time_s for c in changes if c.pin == pin] for pin in (BUZZER_PIN, MOTOR_PIN))
    assert motor == buzzer
    assert steps[["runner", "phase", "model"]].iloc[0].tolist() == [
        "simulated",
        "during",
        starter_model().hash,
    ]


@pytest.mark.full
def test_an_early_model_cues_during_the_same_stance(wearer, recording, shared_data):
    early = train(shared_data / "running", model="linear", early=True).model
    flash([early], wearer.port)
    wearer.start(**EVERY_STEP_CUED)
    changes, log = run(wearer, whole_steps(wearer, recording))
    cued = log.steps[log.steps["cue"] == "too_low"]
    assert len(cued) > 0.95 * len(log.steps)
    delay_s = cues_heard(changes)["time_s"] - cued["contact_time_s"].to_numpy()
    assert delay_s.between(0.03, 0.085).all()


@pytest.mark.parametrize(
    ("cell", "force_n"),
    [(0, -np.inf), (1, np.inf), (3, -np.inf)],
    ids=["preloaded cell cut", "short", "cell without preload cut"],
)
def test_a_broken_cell_is_never_cued_on_and_is_signalled(wearer, recording, cell, force_n):
    wearer.start(**EVERY_STEP_CUED)
    forces_n = whole_steps(wearer, recording)
    forces_n[1000:, cell] = force_n
    changes, log = run(wearer, forces_n)
    later = log.steps[log.steps["contact_time_s"] > 10]
    broken = later["side"] == ("left" if cell < 2 else "right")
    assert set(later[broken]["quality"]) <= {"fault"}
    assert later[broken]["fsa_deg"].isna().all()
    assert set(later[broken]["cue"]) <= {""}
    assert (later[~broken]["cue"] == "too_low").mean() > 0.8
    assert [change.value for change in changes].count(500) == 3  # one signal, of three beeps


def test_walking_gets_no_correction(wearer, shared_data):
    wearer.start(**EVERY_STEP_CUED)
    walk = read_insole(shared_data / "formats" / "moticon" / "walk_normal.txt")
    changes, log = run(wearer, np.pad(wearer.runner.forces_n(walk), ((0, 200), (0, 0))))
    assert (log.steps["verdict"] == "unfamiliar").sum() > 10
    assert set(cues_heard(changes)["cue"]) == {"cannot_measure"}


@pytest.mark.parametrize(
    ("upset", "counter", "quality"),
    [
        ("garbage_collection", None, "ok"),
        ("flash_stall", "gaps", "gap"),
        ("long_pause", "overruns", None),
        ("timer_exception", "timer_restarts", None),
    ],
)
def test_an_upset_is_counted_and_makes_no_wrong_step(wearer, recording, upset, counter, quality):
    force_n, clean = whole_steps(wearer, recording), predict_steps(recording, starter_model())
    at = round(100 * clean["contact_time_s"][20]) + 5
    wearer.rest(1)
    wearer.runner.play(force_n[:at], trigger=toggles(at))
    wearer.play(force_n[at:-200], upset=upset)
    status = wearer.status()
    log = wearer.logs()[-1]

    assert [name for name in ("overruns", "timer_restarts") if status[name]] in ([], [counter])
    assert status[counter] > 0 if counter else status["gaps"] == 0
    steps = log.steps.assign(contact_time_s=log.steps["contact_time_s"] - scene_start_s(log))
    pairs = pd.merge_asof(
        steps.dropna(subset="fsa_deg"),
        clean,
        on="contact_time_s",
        direction="nearest",
        tolerance=0.01,
    )
    assert len(pairs) >= len(clean) - 8
    assert (np.abs(pairs["fsa_deg_x"] - pairs["fsa_deg_y"]) < 3).all()
    if quality:
        assert steps["quality"].tolist() == ["ok"] * 20 + [quality] + ["ok"] * (len(clean) - 21)


def test_a_raw_log_is_a_recording_with_the_boards_own_steps(wearer, recording, tmp_path):
    wearer.start(raw=True)
    changes, log = run(wearer, whole_steps(wearer, recording))
    raw = read_insole(next(tmp_path.glob(f"logs/{log.name}/recordings/*.csv")))
    assert raw.origin == "simulated"
    on_host = predict_steps(raw, starter_model()).tail(70)
    on_board = log.steps.tail(70)
    assert np.nanmax(np.abs(on_host["fsa_deg"].to_numpy() - on_board["fsa_deg"].to_numpy())) < 0.2
    # The log is written in mid-stance, so no landing is lost to a stall.
    offset_s = scene_start_s(log)
    assert np.diff(raw.channels["trigger"].values).any()
    clean_s = detect_steps(recording)["contact_time_s"].tail(70).to_numpy()
    assert np.abs(on_host["contact_time_s"] - offset_s - clean_s).max() < 0.011

    flashes_s = [c.time_s for c in changes if c.pin == SYNC_LED_PIN and c.value]
    logged_s = log.events.query("event == 'sync_led' and value == 1")["time_s"] - offset_s
    assert logged_s.tail(5).tolist() == pytest.approx(flashes_s[-5:], abs=0.011)


def test_a_power_cut_loses_at_most_the_last_minute(wearer, recording):
    force_n = whole_steps(wearer, recording)[:-200]
    wearer.play(np.tile(force_n, (5, 1))[:14_000])
    steps = wearer.status()["steps"]
    wearer.virtual.cut_power()
    kept = sum(len(log.steps) for log in wearer.logs())
    assert steps - 3 * SYNC_EVERY_MS / 1000 <= kept <= steps


@pytest.mark.full
def test_a_full_disk_stops_the_log_and_not_the_feedback(wearer, recording):
    with connect(wearer.port) as board:
        free_bytes = board.repl.evaluate("identity()")["free_disk_bytes"]
        blocks = (free_bytes - 360_000) // 4096
        board.repl.run(
            f"with open('/x', 'wb') as f:\n for _ in range({blocks}): f.write(bytes(4096))"
        )
    wearer.start(raw=True, **EVERY_STEP_CUED)
    changes = wearer.play(whole_steps(wearer, recording))
    status = wearer.status()
    assert status["log_full"]
    assert status["log_minutes_left"] == 0
    assert cues_heard(changes)["time_s"].max() > 29
    assert 0 < len(wearer.logs()[-1].steps) < status["steps"]
    assert flash([], wearer.port, backend="python").state == "ready"


def test_a_replay_leaves_the_log_alone(wearer, recording):
    assert check([recording], wearer.port).passed
    assert all(log.steps.empty for log in wearer.logs())


def test_logs_are_erased_only_on_request(wearer, recording, tmp_path):
    run(wearer, whole_steps(wearer, recording))
    assert len(wearer.logs(erase=True)[-1].steps) > 50
    assert all(log.steps.empty for log in wearer.logs())
    assert max(len(pd.read_csv(path)) for path in tmp_path.glob("logs/*/steps.csv")) > 50


def test_downloading_again_replaces_no_edit_and_no_strangers_file(wearer, recording, tmp_path):
    _, log = run(wearer, whole_steps(wearer, recording))
    steps = tmp_path / "logs" / log.name / "steps.csv"
    original = steps.read_text()
    steps.write_text("edited")
    wearer.logs()
    assert steps.read_text() == "edited"
    wearer.logs(force=True)
    assert steps.read_text() == original
    steps.with_name("board.log").write_text("a stranger's")
    assert log.name not in [each.name for each in wearer.logs(erase=True)]
    assert steps.with_name("board.log").read_text() == "a stranger's"


def test_a_calibration_is_never_used_for_another_runner_or_wiring(wearer):
    with pytest.raises(SolekitError, match="calibrated for simulated, not R02"):
        start(Session(runner="R02"), wearer.port)
    assert flash([], wearer.port, profile="pico").state == "uncalibrated"
    assert flash([], wearer.port, profile="pico-4").state == "ready"


def test_doctor_names_the_faulty_cells(wearer):
    wearer.play(np.tile([-np.inf, np.inf, 0, 0], (10, 1)))
    levels = np.zeros((3000, 4))
    levels[:, 0], levels[:, 1] = -np.inf, np.inf
    levels[:, 2] = np.random.default_rng(0).uniform(0, 200, 3000)
    wearer.runner.play(levels + np.array([0, 0, 0, 300]), speed=10)
    found = doctor(wearer.port, duration_s=2)
    faults = [cell.fault for cell in found.cells]
    assert "wire is cut" in faults[0]
    assert "shorted" in faults[1]
    assert "floating" in faults[2]
    assert faults[3] is None
    assert found.rate_hz == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize("profile", ["pico", "esp32", "esp32-c3", "sixteen"])
@pytest.mark.full
def test_other_wirings_give_the_same_angles(wear, recording, profile, tmp_path):
    if profile == "sixteen":
        feet = "".join(
            f"[{side}]\n"
            + "".join(f"{n + 1} = {{ pin = {pin}, channel = {n} }}\n" for n in range(16))
            for side, pin in (("left", 26), ("right", 27))
        )
        head = 'chip = "rp2040"\nlayout = "moticon16"\nrate_hz = 200\n'
        profile = tmp_path / "sixteen.toml"
        profile.write_text(
            f"{head}multiplexer.select_pins = [2, 3, 4, 5]\npins.trigger = 6\n{feet}"
        )
    wearer = wear(profile)
    _, log = run(wearer, whole_steps(wearer, recording))
    clean = predict_steps(recording, starter_model())
    clean = clean[clean["side"].isin(log.steps["side"])]
    assert len(log.steps) == len(clean)
    assert (log.steps["quality"] != "ok").sum() <= 1  # in which the log was written
    assert (
        np.sqrt(np.nanmean((log.steps["fsa_deg"].to_numpy() - clean["fsa_deg"].to_numpy()) ** 2))
        < 2
    )
