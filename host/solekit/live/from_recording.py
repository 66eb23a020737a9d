"""Playing a recording as if a board were measuring it."""

import time
from threading import Event

import numpy as np

from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.gait.angles import model_caveat, with_best_angles
from solekit.gait.detection import detect_steps
from solekit.gait.faults import dead_cells, saturated_cells
from solekit.gait.notes import recording_notes
from solekit.layouts import Layout
from solekit.live.monitor import REPLAY, Health, Monitor, Setup
from solekit.live.verdicts import is_running
from solekit.recordings import Floats, Foot, InsoleRecording, Side
from solekit.runs.band import Band, judge
from solekit.runs.reading import DEFAULT_PHASE
from solekit.signals import GAP_PERIODS
from solekit.strike import OUTPUTS, StrikeModel, predict_steps, starter_model

_FRAME_S = 0.02  # as a board streams
_HEALTH_EVERY_S = 1.0


class ReplaySource:
    """Without a `model`, it takes the starter model, or shows no angles if that cannot serve."""

    def __init__(
        self,
        recording: InsoleRecording,
        monitor: Monitor,
        *,
        model: StrikeModel | None,
        band: Band,
        speed: float,
        loop: bool,
    ) -> None:
        if not recording.calibrated:
            raise SolekitError(
                f"{recording.name} holds raw counts, and the live view needs newtons. "
                "`solekit inspect` plots it as it is."
            )
        self._recording, self._monitor, self._speed, self._loop = recording, monitor, speed, loop
        self._coach = band.coach()
        used = model or starter_model()
        try:
            steps = predict_steps(recording, used)
            caveat = model_caveat(steps, used)
        except SolekitError as error:
            if model:
                raise
            steps = detect_steps(recording).assign(**dict.fromkeys(OUTPUTS, np.nan))
            steps = with_best_angles(steps)
            caveat = f"There are no angles. {error}"
        steps = steps.assign(left_s=steps["contact_time_s"] + steps["stance_duration_s"])
        self._steps = steps.sort_values("left_s").round(4)

        feet = recording.feet
        self._start_s = min(foot.time_s[0] for foot in feet.values())
        self._end_s = max(foot.time_s[-1] for foot in feet.values())
        self._faulty: dict[Side, list[str]] = {
            side: dead_cells(foot) + saturated_cells(foot) for side, foot in feet.items()
        }
        self._notes = recording_notes(recording)
        layouts: dict[Side, Layout] = {side: foot.layout for side, foot in feet.items()}
        self._setup = Setup(
            REPLAY, recording.name, DEFAULT_PHASE, layouts, recording.origin, used.hash, caveat
        )
        monitor.begin(self._setup)
        monitor.target(band)

    def set_band(self, band: Band) -> None:
        self._coach.set_band(band.low_deg, band.high_deg, band.relative)
        self._monitor.target(band)
        self._monitor.bands(self._coach.bands)

    def follow(self, stop: Event) -> None:
        self._play(stop)
        while self._loop and not stop.is_set():
            self._monitor.begin(self._setup)
            self._play(stop)

    def close(self) -> None:
        """A replay holds nothing open."""

    def _play(self, stop: Event) -> None:
        steps, played = self._steps, 0
        left_s = steps["left_s"].to_numpy()
        started = health_due = time.monotonic()
        now_s = self._start_s
        while now_s <= self._end_s and not stop.wait(_FRAME_S):
            now_s = self._start_s + self._speed * (time.monotonic() - started)
            feet = self._recording.feet.items()
            self._monitor.forces({side: self._sample(foot, now_s) for side, foot in feet}, {})
            due = len(steps) if now_s > self._end_s else np.searchsorted(left_s, now_s, "right")
            if due > played:
                for step in steps.iloc[played:due].to_dict("records"):
                    judged = step if is_running(step) else {**step, "fsa_deg": np.nan}
                    self._monitor.step({**step, **judge(self._coach, judged), "cue": ""})
                played = due
            if time.monotonic() >= health_due:
                health_due = time.monotonic() + _HEALTH_EVERY_S
                self._show_health(now_s)

    def _sample(self, foot: Foot, now_s: float) -> Floats:
        now_s = min(now_s, self._end_s)
        latest = np.searchsorted(foot.time_s, now_s, "right") - 1
        if latest < 0 or now_s - foot.time_s[latest] > GAP_PERIODS / self._recording.rate_hz:
            return np.full(len(foot.layout.cells), np.nan)
        return foot.force_n[latest]

    def _show_health(self, now_s: float) -> None:
        problems = [
            f"Dead or saturated under the {side} foot: {listed(cells)}."
            for side, cells in self._faulty.items()
            if cells
        ] + self._notes
        length_s = self._end_s - self._start_s
        details = [
            f"{self._recording.rate_hz:.0f} Hz",
            f"{min(now_s - self._start_s, length_s):,.0f} of {length_s:,.0f} s",
            *([f"speed {self._speed:g}"] if self._speed != 1 else []),
        ]
        self._monitor.bands(self._coach.bands)
        self._monitor.health(Health("replay", problems, details, self._faulty))
