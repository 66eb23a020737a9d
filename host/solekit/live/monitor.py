"""What a source reports, turned into news for the views and rows for the recording."""

import datetime
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.cadence import median_timing, with_timing
from solekit.layouts import Layout
from solekit.live.feed import Feed
from solekit.live.recorder import Recorder
from solekit.live.verdicts import JUDGED, shown
from solekit.pages.page import CAVEATS
from solekit.recordings import SIDES, Floats, Foot, Origin, Side
from solekit.runs.band import Band

PACE_STEPS = 20
REPLAY = "replay"  # the source that is no board
_STANCE_N = 50  # below this, the centre of pressure is mostly noise
_NO_TIME = np.zeros(1)
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Setup:
    """What holds for as long as the steps' clock runs on."""

    source: str  # the port, or REPLAY
    runner: str
    phase: str
    layouts: Mapping[Side, Layout]
    origin: Origin
    model: str  # its hash
    caveat: str | None  # about the angles


@dataclass(frozen=True)
class Health:
    link: Literal["live", "replay", "lost"]
    problems: Sequence[str] = ()
    details: Sequence[str] = ()
    faulty_cells: Mapping[Side, Sequence[str]] = field(default_factory=dict)


class Monitor:
    """Sources call it from one thread. `record` and `name` may be called from any."""

    def __init__(self, folder: Path) -> None:
        self.feed = Feed()
        self.recorded: list[Path] = []
        self._folder = folder
        self._recorder: Recorder | None = None
        self._recording = Lock()
        self._recent: deque[Mapping[str, Any]] = deque(maxlen=PACE_STEPS)
        self._setup: Setup | None = None
        self._part = 0
        self._names: dict[str, str] = {}  # the runner and the phase
        self._target: Band | None = None
        self._feedback = True
        self._gait = ""  # of the last steps, for a source that does not tell each step's
        self._verdicts: Counter[str] = Counter()
        self._replayed: set[tuple[str, float]] = set()  # the steps in the present file
        self._show_recording()

    def begin(self, setup: Setup) -> None:
        """Call this first, and whenever the clock starts again or steps may have been missed."""
        self._part += 1
        self._recent.clear()
        self._gait = ""
        if setup != self._setup:
            last, self._setup = self._setup, setup
            caveats = list(filter(None, [CAVEATS.get(setup.origin), setup.caveat]))
            self.feed.publish("setup", {**asdict(setup), "caveats": caveats})
            self.feed.publish("pace", {})
            if not last or (last.runner, last.phase) != (setup.runner, setup.phase):
                self._show_names(setup.runner, setup.phase)

    def name(self, runner: str, phase: str) -> None:
        """Label the steps that are recorded from now on. A board's own log keeps its labels."""
        names = [" ".join(name.split()) for name in (runner, phase)]
        if not all(0 < len(name) <= _LONGEST_NAME and name.isprintable() for name in names):
            raise SolekitError(
                f"The runner and the phase each need a name, of at most {_LONGEST_NAME} letters."
            )
        self._show_names(*names)

    def forces(self, force_n: Mapping[Side, Floats], aligned_mm: Mapping[Side, Floats]) -> None:
        """Each foot's cells, NaN if its sample is missing, and its aligned CoP if it has one."""
        assert self._setup
        feet = {}
        for side, cells_n in force_n.items():
            foot = Foot(_NO_TIME, cells_n.clip(min=0)[None], self._setup.layouts[side])
            feet[side] = {
                "force_n": foot.force_n[0].round(1).tolist(),
                "cop_frac": foot.cop_frac[0].round(3).tolist()
                if foot.total_n > _STANCE_N
                else None,
                "aligned_mm": aligned_mm[side].round().tolist() if side in aligned_mm else None,
            }
        self.feed.publish("forces", feet)

    def step(self, step: Mapping[Any, Any]) -> None:
        """A row of `solekit.runs.logs.run_steps`, or one like it."""
        assert self._setup
        gait = {"gait": step.get("gait") or self._gait}
        self.feed.publish("step", shown({**step, **gait}, feedback=self._feedback))
        self._verdicts[shown({**step, **gait}, feedback=True)["verdict"]] += 1
        self._recent.append(step)
        with self._recording:
            if self._recorder and self._has_come_round(step):
                self._stop_recording()
            if self._recorder:
                labels = {**vars(self._setup), **self._names, "part": self._part}
                labels["date"] = datetime.date.today()
                try:
                    self._recorder.add({**step, **labels})
                except OSError as error:
                    self._stop_recording(f"The recording stopped: {error.strerror}.")
                else:
                    self._show_recording()

    def bands(self, bands_deg: Sequence[Sequence[float] | None]) -> None:
        """The left and the right foot's (low, high), or None for one that is being placed."""
        self.feed.publish("bands", dict(zip(SIDES, bands_deg, strict=True)))

    def target(self, band: Band | None, *, feedback: bool = True) -> None:
        """The rule behind the `bands`, if known, and whether the runner may be told verdicts."""
        if band != self._target:
            self._count_anew()
        self._target, self._feedback = band, feedback
        self.feed.publish("target", {**(asdict(band) if band else {}), "feedback": feedback})

    def health(self, health: Health) -> None:
        """Call this about once a second. The pace goes with it, so that it delays no step."""
        self.feed.publish("health", asdict(health))
        if self._recent:
            recent = with_timing(pd.DataFrame(list(self._recent)))
            self._gait = "" if self._is_replay else recent["gait"].iloc[-2:].iloc[0]
            self.feed.publish("pace", median_timing(recent))
        judged = sum(self._verdicts[verdict] for verdict in JUDGED) if self._feedback else 0
        in_band_pct = 100 * self._verdicts["in_band"] / judged if judged else None
        self.feed.publish("share", {"in_band_pct": in_band_pct, "judged_steps": judged})

    def record(self, on: bool) -> None:
        """Start a new file, or end the present one."""
        with self._recording:
            if self._recorder and not on:
                self._stop_recording()
            elif on and not self._recorder:
                try:
                    self._recorder = Recorder(self._folder)
                except OSError as error:
                    raise SolekitError(
                        f"No file can be made in {self._folder} ({error.strerror}).",
                        "Name another folder.",
                    ) from None
                self.recorded.append(self._recorder.path)
                self._replayed.clear()
                self._count_anew()
                self._show_recording()

    @property
    def _is_replay(self) -> bool:
        return bool(self._setup and self._setup.source == REPLAY)

    def _has_come_round(self, step: Mapping[Any, Any]) -> bool:
        """Whether a looped replay is back at a step that the file has already."""
        key, known = (step["side"], step["contact_time_s"]), len(self._replayed)
        if self._is_replay:
            self._replayed.add(key)
        return self._is_replay and len(self._replayed) == known

    def _show_names(self, runner: str, phase: str) -> None:
        self._names = {"runner": runner, "phase": phase}
        self._count_anew()
        self.feed.publish("names", self._names)

    def _count_anew(self) -> None:
        self._verdicts = Counter()

    def _stop_recording(self, problem: str | None = None) -> None:
        assert self._recorder
        self._recorder.close()
        self._show_recording(on=False, problem=problem)
        self._recorder = None

    def _show_recording(self, *, on: bool = True, problem: str | None = None) -> None:
        recorder = self._recorder
        file = {"file": str(recorder.path), "steps": recorder.steps} if recorder else {}
        self.feed.publish("recording", {"on": on and bool(recorder), "problem": problem, **file})
