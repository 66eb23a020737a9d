"""How late the insole reports a contact, by the gyroscope's clock.

A heel strike turns at about 400 degrees a second, so each millisecond is worth 0.4 degrees. The
ground starts that turning abruptly, which dates the contact. One step does so only roughly, and a
soft landing not at all, so this is a mean over many that leans on a usual value.
"""

from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from array import array

RATES = const(6)  # from three ticks before that of the contact, to two after

# Times count 256ths of a tick. These were fitted to the runners of Fukuchi et al. 2017.
_USUAL_Q8 = 100
_KINK_AFTER_Q8 = 0
_TRUST_PCT = 60
_CLEAR_KINK = const(2_300)  # a change of 200 degrees a second, in a tick's units
_MEMORY_STEPS = const(32)
_EARLIEST_Q8, _LATEST_Q8 = -50, 330


class Lateness:
    def __init__(self) -> None:
        self.late_q8 = _USUAL_Q8
        self._steps = self._weight = self._evidence = 0

    def learn(self, toes_down: "array[int]", into_tick_q8: int) -> None:
        """From the RATES of pitching around a contact, and where in its tick the insole put it."""
        in_the_air = toes_down[1] - toes_down[0]
        total = moment = 0
        for at in range(1, RATES - 1):
            kink = max(0, toes_down[at + 1] - toes_down[at] - in_the_air)
            total += kink
            moment += kink * (at - 2)
        weight = min(16 * total // _CLEAR_KINK, 16) ** 2
        if self._steps == _MEMORY_STEPS:
            self._weight -= self._weight // _MEMORY_STEPS
            self._evidence -= self._evidence // _MEMORY_STEPS
        else:
            self._steps += 1
        if weight:
            late_q8 = into_tick_q8 - (moment << 8) // total + _KINK_AFTER_Q8
            self._weight += weight
            self._evidence += weight * (late_q8 - _USUAL_Q8)
        shift_q8 = self._evidence // (self._weight + 64 * self._steps + 256) * _TRUST_PCT // 100
        self.late_q8 = min(max(_USUAL_Q8 + shift_q8, _EARLIEST_Q8), _LATEST_Q8)
