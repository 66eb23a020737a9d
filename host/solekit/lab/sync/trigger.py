"""Synchronising two devices by a trigger that both recorded."""

from collections.abc import Mapping

import numpy as np

from solekit.errors import SolekitError
from solekit.files.names import listed, plain_name
from solekit.lab.sync.clocks import MAX_DRIFT, Sync, through_events
from solekit.recordings import Channel, Floats
from solekit.signals import crossing_times

MAX_PULSES = 10_000


def find_channel(channels: Mapping[str, Channel], name: str, *, file: str) -> Channel:
    for known, channel in channels.items():
        if plain_name(known) == plain_name(name):
            return channel
    raise SolekitError(
        f"{file} has no channel '{name}'. It has: {listed(channels) or 'none'}.",
        "If the two files name the trigger differently, give `trigger=INSOLE_NAME=LAB_NAME`.",
    )


def sync_trigger(insole: Channel, lab: Channel | float) -> Sync:
    """Pair the pulses of two channels. A time as `lab` is when the first pulse was sent."""
    insole_s, insole_period_s = _pulses(insole, "insole")
    if not isinstance(lab, Channel):
        error_s = insole_period_s / 12**0.5
        return through_events(np.array([lab]), insole_s[:1], method="trigger", error_s=error_s)

    lab_s, lab_period_s = _pulses(lab, "lab")
    tolerance_s = 1.5 * (insole_period_s + lab_period_s)
    pairings = []
    for shift in range(1 - len(lab_s), len(insole_s)):
        first, end = max(-shift, 0), min(len(lab_s), len(insole_s) - shift)
        a_s, b_s = lab_s[first:end], insole_s[first + shift : end + shift]
        agree = np.all(np.abs(np.diff(b_s - a_s)) <= tolerance_s + MAX_DRIFT * np.diff(a_s))
        offset_s = b_s[0] - a_s[0]
        if agree and not (
            _missed(np.delete(lab_s, slice(first, end)) + offset_s, insole, tolerance_s)
            or _missed(
                np.delete(insole_s, slice(first + shift, end + shift)) - offset_s, lab, tolerance_s
            )
        ):
            pairings.append((a_s, b_s))
    pairings.sort(key=lambda pairing: -len(pairing[0]))
    if not pairings or (pairings[1:] and 2 * len(pairings[1][0]) > len(pairings[0][0])):
        problem = "can be paired in more than one way" if pairings else "do not match in timing"
        raise SolekitError(
            f"The insole's {len(insole_s)} trigger pulses and the lab's {len(lab_s)} {problem}.",
            "Send pulses at uneven intervals while both record, or give `offset_s`.",
        )
    error_s = float(np.hypot(insole_period_s, lab_period_s)) / 12**0.5
    return through_events(*pairings[0], method="trigger", error_s=error_s)


def _missed(expected_s: Floats, channel: Channel, tolerance_s: float) -> bool:
    """Whether a device was recording at a time when it should have seen a pulse."""
    first_s, last_s = channel.time_s[[0, -1]]
    return bool(np.any((expected_s > first_s + tolerance_s) & (expected_s < last_s - tolerance_s)))


def _pulses(channel: Channel, device: str) -> tuple[Floats, float]:
    """When a channel leaves the level at which it starts, and the channel's period."""
    present = ~np.isnan(channel.values)
    time_s, values = channel.time_s[present], channel.values[present]
    middle = (values.min() + values.max()) / 2 if len(values) else 0.0
    between = np.abs(values - middle) < np.ptp(values) / 4 if len(values) else present
    high = values > middle
    after = np.flatnonzero((high[1:] != high[:1]) & (high[:-1] == high[:1])) + 1
    if not 0 < len(after) <= MAX_PULSES or between.mean() > 0.1:
        raise SolekitError(
            f"The {device}'s trigger channel does not show from 1 to {MAX_PULSES} clear pulses "
            "between two levels.",
            "Check its name and its wire.",
        )
    return crossing_times(time_s, values, after, middle), float(np.median(np.diff(time_s)))
