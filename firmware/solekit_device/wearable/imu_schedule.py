"""When the IMUs are read: as seldom as their FIFOs allow, and never in the way of a cue.

A read holds the program for about 10 ms. An early angle needs the IMU's samples only to 20 ms after
the contact. So the board wakes a little before that angle is due, and reads them then. Any
other angle is due once the foot has lifted, and its samples are read as the load falls.
"""

from solekit_device.viper import TYPE_CHECKING, const, micropython

if TYPE_CHECKING:
    from solekit_device.wearable.shoe_imu import ShoeImu

_AHEAD_US = const(20_000)
_LEAST_AHEAD_US = const(10_000)  # of a foot that has yet to land, as waking sooner costs too
_LANDED_US = const(60_000)  # only a foot that has landed has its early angle due so soon
_FRESH_MS = const(20)
_LIFTING_US = const(50_000)
_LATE_STANCE_MS = const(120)  # a read within this time of lifting off has the mid-stance


class ImuSchedule:
    def __init__(self, imus: "list[ShoeImu]", sides: "list[int]", early: bool) -> None:
        self._parts = (imus, sides[0], early)

    @micropython.viper
    def read(self, now_ms: int, can_wait_us: int, foot_us: int, other_us: int) -> int:
        """Read those that are due, and give a new `can_wait_us`.

        That is the sooner of the last two, which say when each foot may next have an angle.
        """
        imus, first_side, early = self._parts
        cue_is_near = can_wait_us <= _AHEAD_US
        for imu in imus:
            since_ms = now_ms - int(imu.read_ms)
            is_due = False
            if not cue_is_near:
                is_due = since_ms + can_wait_us // 1_000 > int(imu.longest_wait_ms)
            wake_us = foot_us if int(imu.side) == int(first_side) else other_us
            if not early:
                if wake_us <= _LIFTING_US and since_ms > _LATE_STANCE_MS:
                    is_due = True
            else:
                if wake_us > _LANDED_US:
                    wake_us -= _LEAST_AHEAD_US
                elif wake_us > _AHEAD_US:
                    wake_us -= _AHEAD_US
                    is_due = False
                else:
                    is_due = since_ms > _FRESH_MS
                can_wait_us = wake_us if wake_us < can_wait_us else can_wait_us
            if is_due:
                imu.read()
        return can_wait_us
