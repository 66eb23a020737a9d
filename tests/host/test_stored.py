"""Files as a release wrote them, from a simulated runner. They are never made again."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from solekit.board.baselines import read_baselines
from solekit.board.profile import Profile
from solekit.board.settings import Settings
from solekit.gait.detection import firmware_steps
from solekit.runs.logs import parse_log
from solekit.strike import load_model, predict_steps

STORED = Path(__file__).parents[1] / "stored"


def test_a_version_1_model_still_gives_the_angles_in_its_version_1_log():
    model = load_model(STORED / "strike-v1.model")
    log = parse_log((STORED / "board-v1.log").read_bytes(), "log")
    assert (len(log.steps), len(log.events), log.lost_bytes) == (14, 7, 0)
    assert set(log.steps["model"]) == {model.hash}

    angles_deg = predict_steps(log.samples, model)["fsa_deg"].tail(8).tolist()
    logged_deg = log.steps["fsa_deg"].tail(8).tolist()
    assert angles_deg == pytest.approx(logged_deg, abs=0.2, nan_ok=True)


def test_version_1_settings_open_whole_and_still_suit_their_profile():
    stored = json.loads((STORED / "settings-v1.json").read_bytes())
    settings = Settings.model_validate(stored).model_dump(mode="json", exclude_unset=True)
    assert settings == stored
    profile = Profile.model_validate_json((STORED / "profile-v1.json").read_bytes())
    wiring, calibration = profile.wiring(), stored["calibration"]
    assert wiring["circuit"] == calibration["circuit"]


def test_a_version_2_log_opens_whole_with_its_imu_and_its_baseline():
    """Its made-up foot lands at 20 degrees, with a shoe that does not bend."""
    log = parse_log((STORED / "board-v2.log").read_bytes(), "log")
    assert (len(log.steps), len(log.events), log.lost_bytes) == (15, 11, 0)
    assert log.steps["fsa_source"].value_counts().to_dict() == {"imu": 8, "pressure": 5, "": 2}
    assert log.steps.iloc[-1][["gait", "verdict", "cue"]].tolist() == [
        "running",
        "above",
        "too_high",
    ]
    logged_deg = log.steps["fsa_imu_deg"].median()
    assert logged_deg == pytest.approx(17.8, abs=0.1)
    assert firmware_steps(log.samples)["fsa_imu_deg"].median() == pytest.approx(logged_deg, abs=1)

    stored = (STORED / "baseline-v1.json").read_bytes()
    board = SimpleNamespace(repl=SimpleNamespace(read_file=lambda path: stored))
    baselines = read_baselines(board, "simulated")
    assert baselines == {"left": log.baselines[-1][0]}
    assert baselines["left"].model_dump(mode="json") == json.loads(stored)["feet"][0]
