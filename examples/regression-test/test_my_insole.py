"""Regression tests for an insole. See docs/testing-boards.md."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDINGS = sorted((HERE / "recordings").glob("*.csv*"))


@pytest.fixture(scope="session")
def solekit_models(solekit_models):
    """Those named with --solekit-model, or else ours."""
    return solekit_models or [HERE / "strike.model"]


def test_the_board_computes_what_the_host_does(flashed_board):
    parity = flashed_board.check(*RECORDINGS)
    assert parity.passed, parity.diagnosis()


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name)
def test_the_angles_have_not_changed(flashed_board, recording):
    stored = HERE / "stored" / f"{recording.name.partition('.')[0]}.csv"
    flashed_board.assert_matches_stored(recording, stored)
