"""Putting an insole on its markers' clock without a plate, and checking that they are one trial."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from solekit.align.saved import SavedAligner
from solekit.errors import SolekitError
from solekit.lab.shoe_tracking import follow, shoe_paths
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync, started_together
from solekit.lab.sync.offsets import grid
from solekit.lab.sync.shoe_motion import ShodFoot, mismatch, shows_motion, sync_by_motion
from solekit.lab.sync.stamps import sync_stamps
from solekit.recordings import Floats, InsoleRecording, MarkerRecording, Side

_SAME_LENGTH_PERIODS = 2.5
_SAME_OFFSET_S = 0.15  # an insole's own lag, and the error of matching by motion, stay under this
_UNCONFIRMED = "The shoes hardly move, so nothing confirms that insoles and markers are one trial."


def pair(
    recording: InsoleRecording,
    markers: MarkerRecording,
    aligners: Sequence[SavedAligner],
    *,
    up_axis: int,
    given: Sync | None,
    checks: bool,
) -> tuple[Sync, list[str]]:
    """The clocks, as `given` or as found, if the shoes' motion bears them out. Also any notes."""
    if given and not checks:
        return given, []
    lab_s = grid(markers.time_s)
    feet = [
        ShodFoot(
            aligner.foot_in(recording),
            follow(aligner.shoe, markers, lab_s, up_axis=up_axis),
            lab_s,
            (aligner.about.insole.length_mm, aligner.about.insole.width_mm),
            aligner.about.tilt_correlations,
        )
        for aligner in aligners
    ]
    by_motion, reasons = sync_by_motion(feet), []
    found = _candidates(recording, markers, aligners, up_axis, by_motion)
    for sync in [given] if given else found:
        reason = mismatch(feet, sync) if checks else None
        apart_s = by_motion and by_motion.offset_s - (sync.to_insole(lab_s) - lab_s).mean()
        if by_motion and apart_s and abs(apart_s) > _SAME_OFFSET_S:
            reason = f"the shoes' motion shows an offset of {by_motion.offset_s:.2f} s"
        if reason is None:
            return sync, [] if shows_motion(feet) else [_UNCONFIRMED]
        reasons.append(f"at an offset of {sync.offset_s:.2f} s, {reason}")
    pair_name = f"The insoles in {recording.name} and the markers in {markers.name}"
    if reasons:
        raise SolekitError(
            f"{pair_name} do not belong together: {reasons[0]}.",
            "Check that the files are of one trial, and the timing. If you are sure of both, give "
            "the timing with `checks=False`.",
        )
    raise SolekitError(
        f"{pair_name} match clearly at no offset.",
        "Check that the files are of one trial. If so, give `together=True`, `trigger` or "
        "`offset_s`, or stamp a foot before and after the trial.",
    )


def given_sync(
    recording: InsoleRecording,
    markers: MarkerRecording,
    *,
    offset_s: float | None,
    drift_ppm: float | None,
    trigger: str | None,
    together: bool,
) -> Sync | None:
    if offset_s is None and drift_ppm is None and not trigger:
        return started_together(recording, markers) if together else None
    if together:
        raise SolekitError("Give only one of `offset_s`, `trigger` and `together=True`.")
    return synchronise(recording, markers, offset_s=offset_s, drift_ppm=drift_ppm, trigger=trigger)


def _candidates(
    recording: InsoleRecording,
    markers: MarkerRecording,
    aligners: Sequence[SavedAligner],
    up_axis: int,
    by_motion: Sync | None,
) -> Iterator[Sync]:
    """What the files suggest by themselves, the most exact first."""
    insole_s = max(np.ptp(foot.time_s) for foot in recording.feet.values())
    periods = abs(insole_s - np.ptp(markers.time_s)) * min(recording.rate_hz, markers.rate_hz)
    if aligners[0].about.started_together and periods < _SAME_LENGTH_PERIODS:
        yield started_together(recording, markers)
    heels_mm: dict[Side, Floats] = {
        shoe.side: next(iter(shoe.completed(shoe_paths(shoe, markers)).values()))
        for shoe in (aligner.shoe for aligner in aligners)
    }
    with suppress(SolekitError):  # most trials have no stamps
        yield sync_stamps(recording, markers.time_s, heels_mm, np.eye(3)[up_axis])
    if by_motion:
        yield by_motion
