"""Runs the host's samples through the board's code. It touches no log, and gives no cue."""

from array import array

from solekit_device import messages
from solekit_device.link import Link
from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from collections.abc import Iterator

    from solekit_device.cop import CopMeter
    from solekit_device.imu.meter import ImuMeter

_HOST_TIMEOUT_MS = const(5_000)
_KINDS = (messages.SAMPLES, messages.IMU_SAMPLES)


class AbandonedError(Exception):
    """A frame was lost, or the host went away."""


def replay_steps(link: Link, meter: StrikeMeter, side: int, imu: "ImuMeter | None" = None) -> None:
    foot = meter.follow(
        side, lambda step: link.send(messages.STEP, meter.message(step, imu)), imu=imu
    )
    for kind, rows in _batches(link):
        if imu and kind == messages.IMU_SAMPLES:
            imu.history.feed(rows, len(rows) // 7)
        else:
            foot.feed(rows, len(rows) // 3)
    foot.finish()
    link.send(messages.DONE)


def replay_cop(link: Link, meter: "CopMeter") -> None:
    for _, rows in _batches(link):
        positions = bytearray()
        for at in range(0, len(rows), meter.cells):
            meter.measure(rows, at)
            positions.extend(bytes(meter.position_mm))
        link.send(messages.COP, bytes(positions))
    link.send(messages.DONE)


def _batches(link: Link) -> "Iterator[tuple[int, array[int]]]":
    lost = link.decoder.lost
    while True:
        link.send(messages.READY)
        frames = link.receive_samples(_HOST_TIMEOUT_MS)
        if len(frames) != 1 or frames[0][0] not in _KINDS or link.decoder.lost != lost:
            raise AbandonedError
        if not frames[0][1]:
            return
        yield frames[0][0], array("i", frames[0][1])
