"""What host and board say to each other. Numbers are little-endian."""

import struct

from solekit_device.step import Step
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from collections.abc import Sequence

# From the host.
HELLO = const(1)  # asks for STATUS
REPLAY = const(2)  # task, side: SAMPLES follow, each in answer to a READY
SAMPLES = const(3)  # rows of int32, padded with newlines to the longest frame; none ends the replay

# From the board.
STATUS = const(65)  # JSON
READY = const(66)
DONE = const(67)  # the replay is over, and nothing of it was lost
STEP = const(68)  # see `step_format`

# The tasks that a board can be given a model for.
STRIKE = const(0)  # rows of elapsed_us, heel_cn, fore_cn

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
