"""One view for two boards, one on each shoe."""

import pandas as pd
import pytest

from solekit.errors import SolekitError
from solekit.live.view import view_board
from solekit.runs.band import Band
from tests.host.live.watching import latest, news, until
from tests.host.runs.made_logs import step_row


@pytest.fixture
def pair(tmp_path):
    from tests.host.live.scripted_board import ScriptedBoard  # which only POSIX can import

    boards = [ScriptedBoard(tmp_path / f"port{side}") for side in (0, 1)]
    for side, board in enumerate(boards):
        board.description["sides"], board.forces_n = [side], [100 + side, 0]
        board.aligned_mm = board.aligned_mm[:2]
        board.plug_in()
    yield boards
    for board in boards:
        board.unplug()


def test_both_feet_are_shown_and_recorded_on_one_clock_and_one_outlasts_the_other(pair, tmp_path):
    left, right = pair
    right.status["time_ms"] += 40_000  # it was switched on that much earlier
    with view_board([right.port, left.port], folder=tmp_path, record=True) as view:
        until(lambda: len(latest(view, "forces")) == 2)
        assert [latest(view, "forces")[s]["force_n"][0] for s in ("left", "right")] == [100, 101]
        view.set_band(Band(-8, -4))
        until(lambda: latest(view, "bands") == {"left": [2, 6], "right": [6, 10]})
        left.send_steps([step_row(0, 5)])
        right.send_steps([step_row(101, 5)])
        until(lambda: len(news(view, "step")) == 2)
        left.unplug()
        until(lambda: latest(view, "forces")["left"]["force_n"] == [None, None])
        assert latest(view, "health")["problems"][0].startswith("Left: The board does not answer")
    times_s = pd.read_csv(view.monitor.recorded[0]).set_index("side")["contact_time_s"]
    assert times_s["right"] - times_s["left"] == pytest.approx(0.4, abs=1.5)


@pytest.mark.parametrize(
    ("change", "complaint"), [({"sides": [0]}, "are no pair"), ({"runner": "R02"}, "their runner")]
)
def test_boards_that_do_not_belong_together_are_refused(pair, change, complaint):
    pair[1].description |= change
    with pytest.raises(SolekitError, match=complaint), view_board([each.port for each in pair]):
        pass
