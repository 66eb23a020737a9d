"""Choosing how to synchronise an insole with the lab, from what the lab recorded."""

from collections.abc import Mapping, Sequence

import numpy as np

from solekit.errors import SolekitError
from solekit.gait.counts import on_nominal_scale
from solekit.lab.markers import axis_named, find_feet, find_up
from solekit.lab.sync.clocks import MAX_DRIFT, Sync
from solekit.lab.sync.stamps import sync_stamps
from solekit.lab.sync.trigger import find_channel, sync_trigger
from solekit.recordings import (
    Channel,
    Floats,
    InsoleRecording,
    MarkerRecording,
    PlateRecording,
    Side,
)

LAB_START = "start"  # in place of the lab's trigger channel: the pulse started its recording


def synchronise(
    insole: InsoleRecording,
    lab: PlateRecording | MarkerRecording | InsoleRecording,
    *,
    offset_s: float | None = None,
    drift_ppm: float | None = None,
    trigger: str | None = None,
    marker_names: Mapping[Side, Sequence[str]] | None = None,
    up: str | None = None,
) -> Sync:
    """Relate the clocks by a given offset, a trigger, the forces, or stamps, in that order.

    Args:
        lab: The reference. A second pair of insoles on the same feet serves as plates do.
        trigger: A channel of both files, or `insole_name=lab_name`, or `insole_name=start`.
        marker_names, up: As for `label_trial`, where stamps are used.
    """
    if offset_s is not None or drift_ppm is not None:
        return _given(offset_s, drift_ppm or 0.0, trigger)
    if trigger:
        in_insole, _, in_lab = trigger.partition("=")
        pulses = find_channel(insole.channels, in_insole, file=insole.name)
        if in_lab == LAB_START:
            return sync_trigger(pulses, 0.0)
        return sync_trigger(pulses, find_channel(lab.channels, in_lab or in_insole, file=lab.name))
    insole = on_nominal_scale(insole)
    if isinstance(lab, MarkerRecording):
        feet = find_feet(lab, marker_names)
        heels_mm: dict[Side, Floats] = {
            side: lab.positions_mm[foot.heel] for side, foot in feet.items()
        }
        return sync_stamps(
            insole, lab.time_s, heels_mm, axis_named(up) if up else find_up(lab, feet)
        )

    from solekit.lab.sync.forces import sync_forces  # scipy is slow to import

    return sync_forces(_forces(insole), _forces(lab))


def _given(offset_s: float | None, drift_ppm: float, trigger: str | None) -> Sync:
    if offset_s is None or not np.isfinite(offset_s) or trigger:
        raise SolekitError("Give --offset in seconds, with --drift if you know it, or --trigger.")
    if not abs(drift_ppm) <= 10 * MAX_DRIFT * 1e6:
        raise SolekitError(f"A drift of {drift_ppm:g} ppm is over 5%. Check the recording's rate.")
    return Sync(offset_s, drift_ppm)


def _forces(recording: InsoleRecording | PlateRecording) -> list[Channel]:
    if isinstance(recording, PlateRecording):
        return [Channel(recording.time_s, plate.vertical_n) for plate in recording.plates]
    return [Channel(foot.time_s, foot.total_n) for foot in recording.feet.values()]
