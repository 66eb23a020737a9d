import errno
import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

from solekit.errors import SolekitError
from solekit.layouts import built_in_layout
from solekit.live.feed import KEPT_STEPS, Feed
from solekit.live.recorder import Recorder
from solekit.live.terminal import show_in_terminal
from solekit.live.view import view_recording
from solekit.recordings import Foot
from solekit.runs.band import Band
from solekit.strike import predict_steps, starter_model
from tests.host.live.watching import latest, news, until

ONCE = {"speed": 100, "loop": False}


def test_a_replay_gives_every_step_with_the_coachs_verdict(recording, tmp_path):
    band = Band(-1, 1, baseline_steps=3)
    with view_recording(recording, band=band, folder=tmp_path, record=True, **ONCE) as view:
        view.wait()
    recorded = pd.read_csv(view.monitor.recorded[0])
    expected = predict_steps(recording, starter_model())
    assert list(recorded["fsa_deg"]) == pytest.approx(list(expected["fsa_deg"]), abs=1e-3)
    assert set(recorded["origin"]) == {"simulated"}
    for _, foot in recorded[~recorded["unfamiliar"]].groupby("side"):
        assert list(foot["verdict"].iloc[:3]) == ["baseline"] * 3
        change_deg = foot["fsa_deg"].iloc[3:] - foot["fsa_deg"].iloc[:3].median()
        verdicts = np.select([change_deg > 1, change_deg < -1], ["above", "below"], "in_band")
        assert list(foot["verdict"].iloc[3:]) == list(verdicts)


def test_a_loop_goes_on_and_takes_a_new_band(recording):
    with view_recording(recording, speed=100) as view:
        until(lambda: len(news(view, "step")) == KEPT_STEPS)
        view.set_band(Band(80, 90, relative=False))
        until(lambda: latest(view, "step")["verdict"] == "below")


def test_a_looped_replay_is_recorded_once(recording, tmp_path):
    with view_recording(recording, speed=100, folder=tmp_path, record=True) as view:
        until(lambda: not latest(view, "recording")["on"])
    assert len(pd.read_csv(view.monitor.recorded[0])) == len(predict_steps(recording, "starter"))


def test_an_insole_that_gives_no_angle_still_shows_its_steps(recording):
    foot = recording.feet["right"]
    whole = Foot(foot.time_s, foot.total_n[:, None], built_in_layout("one-zone"))
    one_zone = replace(recording, feet={"right": whole})
    with view_recording(one_zone, **ONCE) as view:
        view.wait()
    assert "one force for the whole foot" in latest(view, "setup")["caveats"][-1]
    assert {(step["fsa_deg"], step["verdict"]) for step in news(view, "step")} == {
        (None, "unmeasured")
    }
    with (
        pytest.raises(SolekitError, match="sensor layout"),
        view_recording(one_zone, model=starter_model()),
    ):
        pass


def test_a_missing_sample_is_not_shown_as_no_load_and_a_dead_cell_is_named(recording):
    left, right = recording.feet.values()
    feet = {
        "left": replace(left, time_s=left.time_s[:500], force_n=left.force_n[:500]),
        "right": replace(right, force_n=right.force_n * [0, 1]),
    }
    with view_recording(replace(recording, feet=feet), **ONCE) as view:
        view.wait()
    assert latest(view, "forces")["left"]["force_n"] == [None, None]
    assert latest(view, "health")["faulty_cells"] == {"left": [], "right": ["heel"]}


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_terminal_shows_steps_and_caveats(recording, is_terminal):
    console = Console(file=io.StringIO(), force_terminal=is_terminal, width=100)
    named = replace(recording, name="[bold]R[/01]")
    with view_recording(named, band=Band(80, 90, relative=False), **ONCE) as view:
        show_in_terminal(view, console)
    text = console.file.getvalue()
    assert f"{latest(view, 'step')['fsa_deg']:+.1f} deg" in text
    assert "Too low" in text
    assert "Simulated data" in text
    assert named.name in text if is_terminal else text.count(" ms ") == len(news(view, "step"))


def test_a_recording_never_takes_the_name_of_another_file(tmp_path):
    recorders = [Recorder(tmp_path) for _ in range(5)]
    for number, recorder in enumerate(recorders):
        recorder.add({"runner": "=R", "fsa_deg": number})
        recorder.close()
    rows = pd.concat(pd.read_csv(recorder.path) for recorder in recorders)
    assert list(rows["fsa_deg"]) == list(range(5))
    assert set(rows["runner"]) == {"'=R"}


def test_a_full_disk_ends_the_recording_and_not_the_view(recording, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Recorder, "add", fail)
    with view_recording(recording, folder=tmp_path, record=True, **ONCE) as view:
        view.wait()
    assert "No space left" in latest(view, "recording")["problem"]
    assert len(news(view, "step")) > 20


def test_news_that_nobody_reads_takes_no_more_memory():
    feed, sizes = Feed(), []
    tracemalloc.start()
    for _ in range(2):
        for number in range(2000):
            feed.publish("forces" if number % 2 else "step", {"number": number})
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 5000
    assert feed.since(3998, timeout_s=0)[0].content == {"number": 1998}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run.csv", "--port", "sim"], "not both"),
        (["--port", "sim", "--model", "m"], "for a recording"),
        (["run.csv", "--terminal", "--json"], "Leave one out"),
    ],
)
def test_options_that_clash_are_refused(solekit, arguments, cause):
    result = solekit("live", *arguments)
    assert result.returncode == 1
    assert cause in result.stderr
