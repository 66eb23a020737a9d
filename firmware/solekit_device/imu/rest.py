"""When a foot rests on the ground: for a moment in mid-stance, or for longer as it stands.

Turning is in a tick's units: 11.4 to one degree a second.
"""

from solekit_device.imu.history import TURN, History
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from solekit_device.imu.vectors import Vector

STILL_TICKS = const(16)

_STILL_SEARCH_TICKS = const(200)
_STILL_CHANGE = const(70)
_LARGEST_BIAS = const(290)
_CALM_FLAT = const(3_400)
_FASTEST_FLAT = const(4_500)


def calmest_tick(history: History, first: int, end: int, scratch: "Vector") -> int:
    """The first at which the impact no longer rings, or else the calmest, or else -1."""
    if history.flaws(first - 1, end + 1):
        return -1
    calmest, least = first, 1 << 20
    for tick in range(first, end):
        history.sum(scratch, TURN, tick - 1, tick + 1)
        unrest = _largest(scratch) // 2 + history.widest_change(tick - 1, tick + 1, least)
        if unrest < least:
            calmest, least = tick, unrest
        if unrest < _CALM_FLAT:
            break
    return calmest if least < _FASTEST_FLAT else -1


def last_stillness(history: History, contact: int, turn: "Vector") -> int:
    """The first of STILL_TICKS before a contact, whose turning is summed into `turn`, or -1."""
    end = contact - STILL_TICKS
    while end > contact - _STILL_SEARCH_TICKS:
        end -= STILL_TICKS // 4
        first = end - STILL_TICKS
        if history.widest_change(first, end, _STILL_CHANGE) < _STILL_CHANGE:
            history.sum(turn, TURN, first, end)
            if not history.flaws(first, end) and _largest(turn) <= _LARGEST_BIAS * STILL_TICKS:
                return first
    return -1


def _largest(vector: "Vector") -> int:
    return max(abs(vector[0]), abs(vector[1]), abs(vector[2]))
