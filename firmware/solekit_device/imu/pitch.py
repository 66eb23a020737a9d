"""The shoe's pitch at a contact, from its rotation since the mid-stance before.

Angles are in hundredths of a degree, with the toes up positive.
"""

from solekit_device.imu.history import ONE_G, TURN, History
from solekit_device.imu.mounting import Mounting
from solekit_device.imu.rotation import Rotation
from solekit_device.imu.vectors import approach, arcsine_cdeg, dot, normalise
from solekit_device.viper import const, words

# These were fitted to the runners of Fukuchi et al. 2017, with simulated sensors.
# The axis that a foot turns about is a few degrees off the shoe's, so some of its roll and yaw
# belong to the pitch.
_ROLL_SHARE_Q8 = const(26)
_YAW_SHARE_Q8 = const(28)
_USUAL_YAW = const(860)  # the sine of half of 6 degrees
# The pitch is read a little early, clear of the ringing, and carried on to the contact. It falls
# less on the way if the foot has only just begun to slap down.
_LOOK_EARLY_Q8 = const(77)  # 256ths of a tick
_USUAL_FALL_CDEG = const(88)
_SLAP_SHARE_Q8 = const(110)  # of how much faster it turns than two ticks before
# A shoe in mid-stance is not quite as it stands: it is tipped forwards, and the more, the faster
# and the longer its heel has been rising.
_HEEL_RISE_TICKS_Q8 = const(635)

_FASTEST_HEEL_RISE = const(1_700)  # in a tick's units: 11.4 to one degree a second
_HEEL_RISE_STRIDES = const(3)  # before their mean acceleration is believed
_USUAL_HEEL_RISE_CDEG = const(450)  # no more than this is already allowed for, or is noise
_UNKNOWN_HEEL_RISE_CDEG = const(400)  # a standard deviation


class Pitch:
    """`gained_cdeg` also sets `yaw_cdeg`, and `tick_cdeg`: how far the toes fell in a tick.

    Set `tiptoe_strides` to 0 to learn anew.
    """

    def __init__(self, history: History, rotation: Rotation, mounting: Mounting, side: int) -> None:
        self.yaw_cdeg = self.tick_cdeg = self.tiptoe_strides = 0
        self._history, self._rotation, self._mounting = history, rotation, mounting
        self._outwards = -1 if side == 0 else 1
        self._mean_up, self._scratch = words(3), words(3)  # in mid-stance

    def gained_cdeg(self, contact: int, into_tick_q8: int) -> int:
        """Advance the rotation to a contact, which may lie up to 1.7 ticks before its tick."""
        mounting, rotation = self._mounting, self._rotation
        moment_q8 = into_tick_q8 - _LOOK_EARLY_Q8
        tick, part_q8 = contact + (moment_q8 >> 8), moment_q8 & 255
        rotation.advance(tick)
        roll, yaw = dot(rotation.vector, mounting.forward), dot(rotation.vector, mounting.up)
        toes_down = dot(rotation.vector, mounting.left)
        # Any more yaw is a bend, of which a known vertical leaves nothing in the pitch.
        own_yaw = min(max(yaw, -_USUAL_YAW), _USUAL_YAW) if mounting.has_stood else yaw
        misplaced = roll * _ROLL_SHARE_Q8 + own_yaw * _YAW_SHARE_Q8
        toes_down += self._outwards * misplaced >> 8
        self.yaw_cdeg = 2 * arcsine_cdeg(yaw)
        pitch_cdeg = arcsine_cdeg((roll * yaw - rotation.scalar * toes_down) >> 13)

        rate = self._toes_down_rate(tick, 1)
        self.tick_cdeg = _turn_cdeg(rate)
        slap = rate - self._toes_down_rate(tick - 2, 1)
        next_slap = self._toes_down_rate(tick + 1, 1) - self._toes_down_rate(tick - 1, 1)
        slap += (next_slap - slap) * part_q8 >> 8
        pitch_cdeg += _turn_cdeg((slap * _SLAP_SHARE_Q8 - rate * part_q8) >> 8)
        return pitch_cdeg - _USUAL_FALL_CDEG

    def heel_rise_cdeg(self, flat: int, overdue_q8: int, on_tiptoe: bool) -> int:
        """How far the toes pointed down at tick `flat`, which came so long after mid-stance."""
        if on_tiptoe and self.tiptoe_strides >= _HEEL_RISE_STRIDES:
            seen_cdeg = -arcsine_cdeg(dot(self._mean_up, self._mounting.forward))
            if seen_cdeg > _USUAL_HEEL_RISE_CDEG:
                return seen_cdeg
        rate = min(max(self._toes_down_rate(flat - 2, 4), 0), _FASTEST_HEEL_RISE)
        return _turn_cdeg(rate * (_HEEL_RISE_TICKS_Q8 + overdue_q8) >> 8)

    def learn_tiptoe(self, flat: int, next_flat: int) -> None:
        """Over a whole stride, the mean acceleration points up, unless an impact has clipped it."""
        rotation, total = self._rotation, self._scratch
        total[0] = total[1] = total[2] = 0
        rotation.start(flat)
        for _ in range(flat, next_flat):
            rotation.add_force(total)
            rotation.advance(rotation.tick + 1)
        if abs(normalise(total) // (next_flat - flat) - ONE_G) < ONE_G // 6:
            self.tiptoe_strides = min(self.tiptoe_strides + 1, 16)
            approach(self._mean_up, total, self.tiptoe_strides)

    def tiptoe_variance_cdeg2(self) -> int:
        """What a heel that stayed up adds to an angle's."""
        is_seen = self.tiptoe_strides >= _HEEL_RISE_STRIDES
        return _UNKNOWN_HEEL_RISE_CDEG * _UNKNOWN_HEEL_RISE_CDEG // (4 if is_seen else 1)

    def _toes_down_rate(self, first: int, ticks: int) -> int:
        """The mean turning of those ticks about the shoe's crosswise axis."""
        turn = self._scratch
        self._history.sum(turn, TURN, first, first + ticks)
        for axis in range(3):
            turn[axis] = turn[axis] // ticks - (self._rotation.bias[axis] >> 4)
        return dot(turn, self._mounting.left)


def _turn_cdeg(turn: int) -> int:
    return turn * 5_730 >> 16
