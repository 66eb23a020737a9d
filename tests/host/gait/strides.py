"""Half-sine steps, whose every measure has a closed form."""

import numpy as np

from solekit.layouts import built_in_layout
from solekit.recordings import Foot, InsoleRecording


def strides(*, stance_s=0.25, stride_s=0.7, peaks_n=(1600, 1600), rate_hz=500, preload_n=0):
    """Ten strides, in which the load moves evenly from heel to forefoot. Left lands at 0.5 s."""
    time_s = np.arange(int((1.5 + 10 * stride_s) * rate_hz)) / rate_hz
    feet = {}
    for side, start_s, peak_n in zip(
        ("left", "right"), (0.5, 0.5 + stride_s / 2), peaks_n, strict=True
    ):
        phase = (time_s - start_s) % stride_s / stance_s
        landed = (phase < 1) & (time_s >= start_s) & (time_s < start_s + 10 * stride_s - 0.01)
        total_n = np.where(landed, peak_n * np.sin(np.pi * phase), 0)
        force_n = total_n[:, None] * np.column_stack([1 - phase, phase]) + [0, preload_n]
        feet[side] = Foot(time_s, force_n, built_in_layout("two-zone"))
    return InsoleRecording("strides", rate_hz, feet)


def lose(recording, side, start_s, end_s):
    foot = recording.feet[side]
    foot.force_n[(foot.time_s >= start_s) & (foot.time_s < end_s)] = np.nan
    return recording
