"""What host and board say to each other. Numbers are little-endian."""

import struct

from solekit_device.step import Step
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from collections.abc import Sequence

# From the host.
HELLO = const(1)  # asks for STATUS, whose `token` repeats this payload's text
REPLAY = const(2)  # task, side: SAMPLES follow, each in answer to a READY
SAMPLES = const(3)  # rows of int32, or none at the end; spaces pad it to SAMPLES_FRAME_BYTES
WATCH = const(4)  # what to stream beside each RUN_STEP: READINGS or FORCES; or 0 to end both
SET_BAND = const(5)  # two float32, and a byte for whether they are relative; until the next start
DESCRIBE = const(6)  # asks for DESCRIPTION
IMU_SAMPLES = const(7)  # like SAMPLES, with the rows of `imu.history`
DROP_RUN = const(8)  # judge and log nothing until the next start, as somebody is posing

# From the board.
STATUS = const(65)  # JSON; sent unasked only when the firmware starts
READY = const(66)
DONE = const(67)  # the replay is over, and nothing of it was lost
STEP = const(68)  # of a replay: see `step_format`
COP = const(69)  # of a replay: two float32 for each row, in mm
RUN_STEP = const(70)  # a step as it is logged: see `records.STEP_FORMAT`
READINGS = const(71)  # uint32 ms, then a uint16 for each cell, from the ADC
FORCES = const(72)  # the same in `records.FORCE` units, then two float32 a foot: the aligned CoP
DESCRIPTION = const(73)  # JSON: what a live view needs to know, and which does not change

# What a replay exercises.
STRIKE_TASK = const(0)  # rows of elapsed_us, heel_cn, fore_cn
COP_TASK = const(1)  # rows of each cell's centinewtons
IMU_TASK = const(2)  # the first, with IMU_SAMPLES between; each STEP ends in IMU_FORMAT

IMU_FORMAT = "<hH"  # the angle and half of its interval, in hundredths of a degree; 0 for none

# What the board may write after each frame from the host. A host's serial driver holds 4,096.
ALLOWANCE_BYTES = const(3_584)
SAMPLES_PAYLOAD_BYTES = const(1_530)
SAMPLES_FRAME_BYTES = const(2_050)

STEP_FIELDS = ("side", "quality", "first_sample", "samples", "contact_lead_q8", "baseline_cn")


def step_format(features: int, outputs: int) -> str:
    """STEP_FIELDS, the features, then the model's outputs. A step without forces has zeros."""
    return f"<BBIIHi{features}i{outputs}f"


def pack_step(step: Step, features: "Sequence[int]", outputs: "Sequence[float]") -> bytes:
    measured = tuple(features) + tuple(outputs)
    return struct.pack(
        step_format(len(features), len(outputs)),
        step.side,
        step.quality,
        step.first_sample,
        step.samples,
        step.contact_lead_q8,
        step.baseline_cn,
        *(measured if step.has_forces() else (0,) * len(measured)),
    )
