"""What the lab's own instruments say about each foot: where its shoe is, and what pushes on it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from solekit.errors import SolekitError
from solekit.gait.contacts import without_offset
from solekit.lab.footprints import Footprint, empty_frames, footprint, load_under
from solekit.lab.plates import resampled
from solekit.lab.shoe_frame import ShoeGeometry, ShoePoses
from solekit.lab.shoe_tracking import follow
from solekit.recordings import Floats, MarkerRecording, PlateRecording, Side

_SWING_MM_S = 1500.0  # a foot lands and leaves more slowly than this, and swings faster
_MOMENT_S = 0.02


@dataclass(frozen=True, eq=False)
class FootLoad:
    """The plates' view of one foot. Force and CoP are NaN unless it is alone on them."""

    vertical_n: Floats
    cop_mm: Floats  # (ap, ml)
    tilt_deg: Floats


@dataclass(frozen=True, eq=False)
class FeetOnPlates:
    """One trial's markers and plates."""

    markers: MarkerRecording  # in the lab's own axes, of which `up_axis` is up
    up_axis: int
    plates: PlateRecording  # low-passed, with Z up
    shoes: Mapping[Side, ShoeGeometry]
    sole_mm: tuple[float, float]  # length and width

    def zeroed(self, empty: PlateRecording | None = None) -> "FeetOnPlates":
        """Each plate's offset comes from moments when no foot is on it, or else from `empty`."""
        if empty and len(empty.plates) != len(self.plates.plates):
            raise SolekitError("empty_plates and this trial differ in their number of plates.")
        time_s = self.markers.time_s
        feet = [self._footprint(self._poses(side, time_s)) for side in self.shoes]
        plates = list(self.plates.plates)
        for index, sampled in enumerate(resampled(self.plates, time_s)):
            frames = empty_frames(sampled, feet, rate_hz=self.markers.rate_hz)
            if frames.any():
                plates[index] = without_offset(plates[index], sampled, frames)
            elif empty:
                plates[index] = without_offset(plates[index], empty.plates[index])
        return replace(self, plates=replace(self.plates, plates=tuple(plates)))

    def load(
        self, side: Side, time_s: Floats, *, unloaded: Mapping[Side, np.ndarray] | None = None
    ) -> FootLoad:
        """A foot's load at `time_s`. `unloaded` has the frames in which an insole feels nothing."""
        poses: dict[Side, ShoePoses] = {each: self._poses(each, time_s) for each in self.shoes}
        prints = {each: self._footprint(poses[each]) for each in poses}
        for each, frames in (unloaded or {}).items():
            prints[each] = prints[each].lifted(frames)
        foot = prints.pop(side)
        other = next(iter(prints.values()), None)
        plates = resampled(self.plates, time_s)
        plate = load_under(foot, other, plates, striding=self._striding(poses, time_s))
        return FootLoad(plate.vertical_n, poses[side].to_sole(plate.cop_mm), poses[side].tilt_deg)

    def _striding(self, poses: Mapping[Side, ShoePoses], time_s: Floats) -> np.ndarray:
        """Two feet on the ground move alike, be it a floor or a belt."""
        if len(poses) < 2:
            return np.zeros(len(time_s), bool)
        ball_mm = np.array([0.7 * self.sole_mm[0], 0])
        left_mm, right_mm = (
            self._poses(side, time_s + _MOMENT_S).to_lab(ball_mm) - now.to_lab(ball_mm)
            for side, now in poses.items()
        )
        return np.linalg.norm((left_mm - right_mm)[:, :2], axis=1) > _SWING_MM_S * _MOMENT_S

    def _poses(self, side: Side, time_s: Floats) -> ShoePoses:
        return follow(self.shoes[side], self.markers, time_s, up_axis=self.up_axis)

    def _footprint(self, poses: ShoePoses) -> Footprint:
        return footprint(poses, sole_mm=self.sole_mm, floor_mm=self.plates.plates[0].surface_mm)
