"""Choosing how to synchronise an insole with the lab, from what the lab recorded."""

from pathlib import Path
from typing import Any

import numpy as np

from solekit.errors import SolekitError
from solekit.formats import read_file
from solekit.formats.reading import lacking
from solekit.gait.contacts import if_stood_on
from solekit.gait.counts import on_nominal_scale
from solekit.lab.markers import MarkerNames, find_heels
from solekit.lab.sync.clocks import MAX_DRIFT, Sync
from solekit.lab.sync.stamps import TooFewStampsError, sync_stamps
from solekit.lab.sync.trigger import find_channel, sync_trigger
from solekit.lab.trial import InsoleOrPath, as_insole
from solekit.lab.vertical import AXES, axis_named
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
    insole: InsoleOrPath,
    lab: PlateRecording | MarkerRecording | InsoleRecording | str | Path,
    *,
    offset_s: float | None = None,
    drift_ppm: float | None = None,
    trigger: str | None = None,
    marker_names: MarkerNames | None = None,
    up: str | None = None,
    plate_rate_hz: float | None = None,
    **reading: Any,
) -> Sync:
    """Relate the clocks by a given offset, a trigger, the forces, or stamps, in that order.

    Args:
        insole: An insole's recording, or its file.
        lab: The reference. A second pair of insoles on the same feet serves as plates do.
        offset_s, drift_ppm: If they are known.
        trigger: A channel of both files, or `insole_name=lab_name`, or `insole_name=start`.
        marker_names, up: As for `label_trial`, where stamps are used.
        plate_rate_hz: For a plates' table that counts samples.
        reading: The options of `read_insole`.

    Returns:
        The offset and the drift of the insole's clock, and how well they are known.
    """
    insole = as_insole(insole, **reading)
    if isinstance(lab, str | Path):
        held = read_file(lab, rate_hz=plate_rate_hz)
        if not (best := if_stood_on(held.plates) or held.markers or held.plates or held.insole):
            raise lacking(lab, held, "plates or markers")
        lab = best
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
        return _by_stamps(insole, lab, find_heels(lab, marker_names), up)

    from solekit.lab.sync.forces import sync_forces  # scipy is slow to import

    return sync_forces(_forces(insole), _forces(lab))


def _by_stamps(
    insole: InsoleRecording, markers: MarkerRecording, heels_mm: dict[Side, Floats], up: str | None
) -> Sync:
    """A stamp falls straight and stops dead along the vertical only, so that need not be known."""
    refusals = []
    for axis in [axis_named(up)] if up else AXES.values():
        try:
            return sync_stamps(insole, markers.time_s, heels_mm, axis)
        except SolekitError as error:
            refusals.append(error)
    raise min(refusals, key=lambda error: isinstance(error, TooFewStampsError))


def _given(offset_s: float | None, drift_ppm: float, trigger: str | None) -> Sync:
    if offset_s is None or not np.isfinite(offset_s) or trigger:
        raise SolekitError(
            "Give `offset_s` in seconds, with `drift_ppm` if you know it, or `trigger`."
        )
    if not abs(drift_ppm) <= 10 * MAX_DRIFT * 1e6:
        raise SolekitError(
            f"A drift of {drift_ppm:g} ppm is over 5%.", "Check the recording's rate."
        )
    return Sync(offset_s, drift_ppm)


def _forces(recording: InsoleRecording | PlateRecording) -> list[Channel]:
    if isinstance(recording, PlateRecording):
        return [Channel(recording.time_s, plate.vertical_n) for plate in recording.plates]
    return [Channel(foot.time_s, foot.total_n) for foot in recording.feet.values()]
