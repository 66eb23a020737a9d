"""What a source reports, turned into news for the views and rows for the recording."""

import datetime
from collections import deque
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
from solekit.pages.page import CAVEATS
from solekit.recordings import SIDES, Floats, Foot, Origin, Side

PACE_STEPS = 20
_STANCE_N = 50  # below this, the centre of pressure is mostly noise
_NO_TIME = np.zeros(1)
_VERDICT_WORDS = {
    "unmeasured": "Cannot measure",
    "unfamiliar": "Unfamiliar step",
    "baseline": "Placing the band",
    "in_band": "In the band",
    "above": "Too high",
    "below": "Too low",
}


@dataclass(frozen=True)
class Setup:
    """What holds for as long as the steps' clock runs on."""

    source: str  # the port, or the recording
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
    """Sources call it from one thread. `record` may be called from any."""

    def __init__(self, folder: Path) -> None:
        self.feed = Feed()
        self.recorded: list[Path] = []
        self._folder = folder
        self._recorder: Recorder | None = None
        self._recording = Lock()
        self._recent: deque[Mapping[str, Any]] = deque(maxlen=PACE_STEPS)
        self._setup: Setup | None = None
        self._part = 0
        self._show_recording()

    def begin(self, setup: Setup) -> None:
        """Call this first, and whenever the clock starts again or steps may have been missed."""
        self._part += 1
        self._recent.clear()
        if setup != self._setup:
            self._setup = setup
            caveats = list(filter(None, [CAVEATS.get(setup.origin), setup.caveat]))
            self.feed.publish("setup", {**asdict(setup), "caveats": caveats})
            self.feed.publish("pace", {})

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
        self.feed.publish("step", {**step, "words": _VERDICT_WORDS[step["verdict"]]})
        self._recent.append(step)
        with self._recording:
            if self._recorder:
                labels = {**vars(self._setup), "date": datetime.date.today(), "part": self._part}
                try:
                    self._recorder.add({**step, **labels})
                except OSError as error:
                    self._stop_recording(f"The recording stopped: {error.strerror}.")
                else:
                    self._show_recording()

    def bands(self, bands_deg: Sequence[Sequence[float] | None]) -> None:
        """The left and the right foot's (low, high), or None for one that is being placed."""
        self.feed.publish("bands", dict(zip(SIDES, bands_deg, strict=True)))

    def health(self, health: Health) -> None:
        """Call this about once a second. The pace goes with it, so that it delays no step."""
        self.feed.publish("health", asdict(health))
        if self._recent:
            self.feed.publish("pace", median_timing(with_timing(pd.DataFrame(list(self._recent)))))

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
                self._show_recording()

    def _stop_recording(self, problem: str | None = None) -> None:
        assert self._recorder
        self._recorder.close()
        self._show_recording(on=False, problem=problem)
        self._recorder = None

    def _show_recording(self, *, on: bool = True, problem: str | None = None) -> None:
        recorder = self._recorder
        file = {"file": str(recorder.path), "steps": recorder.steps} if recorder else {}
        self.feed.publish("recording", {"on": on and bool(recorder), "problem": problem, **file})
