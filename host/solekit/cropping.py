"""A part of a recording, as `from_s` and `to_s` choose it."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from solekit.errors import SolekitError
from solekit.recordings import Channel, Floats, InsoleRecording, MarkerRecording, PlateRecording

Recording = TypeVar("Recording", InsoleRecording, MarkerRecording, PlateRecording)

_ROUNDING_S = 1e-7


def cropped(recording: Recording, from_s: float | None, to_s: float | None) -> Recording:
    """The samples from `from_s` to `to_s`, both included. Times stay on the recording's clock.

    None stands for that end of the recording. A foot without samples there is left out.
    """
    if from_s is None and to_s is None:
        return recording
    first_s = -np.inf if from_s is None else from_s
    last_s = np.inf if to_s is None else to_s
    if not first_s < last_s:
        raise SolekitError(f"{first_s:g} s is not before {last_s:g} s.", "Check `from_s`, `to_s`.")

    def within(time_s: Floats) -> slice:
        return slice(*np.searchsorted(time_s, [first_s - _ROUNDING_S, last_s + _ROUNDING_S]))

    def outside(time_s: Floats) -> SolekitError:
        return SolekitError(
            f"{recording.name} runs from {time_s[0]:.10g} to {time_s[-1]:.10g} s, and has no "
            "samples in the part that was asked for.",
            "Give `from_s` and `to_s` on that clock.",
        )

    channels = {
        name: Channel(channel.time_s[kept := within(channel.time_s)], channel.values[kept])
        for name, channel in recording.channels.items()
    }
    if isinstance(recording, InsoleRecording):
        feet = {
            side: replace(foot, time_s=foot.time_s[kept], force_n=foot.force_n[kept])
            for side, foot in recording.feet.items()
            if np.isfinite(foot.total_n[kept := within(foot.time_s)]).sum() > 1
        }
        if not feet:
            raise outside(next(iter(recording.feet.values())).time_s)
        parts = {side: each.part(within(each.time_s)) for side, each in recording.imu.items()}
        imu = {side: part for side, part in parts.items() if len(part.time_s) > 1}
        return replace(recording, feet=feet, channels=channels, imu=imu)

    kept = within(recording.time_s)
    time_s = recording.time_s[kept]
    if len(time_s) < 2:
        raise outside(recording.time_s)
    if isinstance(recording, MarkerRecording):
        positions_mm = {name: xyz_mm[kept] for name, xyz_mm in recording.positions_mm.items()}
        return replace(recording, time_s=time_s, positions_mm=positions_mm, channels=channels)
    plates = tuple(
        replace(
            plate,
            force_n=plate.force_n[kept],
            moment_nmm=None if plate.moment_nmm is None else plate.moment_nmm[kept],
        )
        for plate in recording.plates
    )
    return replace(recording, time_s=time_s, plates=plates, channels=channels)
