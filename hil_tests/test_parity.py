"""The board computes what the host does. These run on a virtual board, or on `--port`."""

import pytest

from solekit.strike import starter_model
from solekit.strike.training import train
from solekit_codegen import BACKENDS


@pytest.fixture(scope="module")
def recordings(simulated_runners):
    return list(simulated_runners.files.values())[:6]


@pytest.fixture(scope="module")
def models(simulated_runners):
    """Small enough for a Pico under every back end."""
    return {
        family: train(simulated_runners, model=family, features="moore", max_bytes=16_000).model
        for family in ("svm", "rf")
    }


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("family", ["svm", "rf"])
def test_every_back_end_agrees_with_the_host(flashed_board, recordings, models, family, backend):
    flashed_board.flash([models[family]], backend=backend)
    parity = flashed_board.check(*recordings)
    assert parity.steps > 100
    assert parity.passed, parity.diagnosis()
    assert flashed_board.provenance["backend"] == backend


def test_a_board_that_holds_another_model_fails(flashed_board, recordings, models):
    flashed_board.flash([models["rf"]])
    parity = flashed_board.check(*recordings, against=[models["svm"]])
    assert parity.mismatched_steps > parity.steps / 2
    assert f"holds the strike model {models['rf'].hash}" in parity.diagnosis()


@pytest.mark.full
def test_every_real_step_agrees(flashed_board, shared_data):
    flashed_board.flash([starter_model()])
    parity = flashed_board.check(*sorted((shared_data / "running" / "recordings").iterdir()))
    assert (parity.steps, parity.mismatched_steps) == (7172, 0)
    assert parity.max_error_deg <= 0.05


def test_real_walking_and_its_dropouts_agree(flashed_board, shared_data):
    flashed_board.flash([starter_model()])
    parity = flashed_board.check(*sorted((shared_data / "formats" / "moticon").iterdir()))
    assert parity.steps > 30
    assert parity.passed, parity.diagnosis()
