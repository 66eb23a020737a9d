"""How late the insole reports a contact, by the IMU's clock.

A heel strike turns at about 400 degrees a second, so each millisecond is worth 0.4 degrees. The
ground's shock dates a contact to within a sample, and a mean over many steps does much better. A
step with no shock near its contact counts as usual, so a soft landing, or a sensor that the shock
reaches late, leaves the usual value in place.
"""

from solekit_device.imu.history import NO_SHOCK, History
from solekit_device.viper import const

# Times count 256ths of a tick.
_USUAL_Q8 = const(90)  # between insoles that are on time and 10 ms late; a contact reads 1 ms early
_SHOCK_BEFORE_Q8 = const(512)
_SHOCK_AFTER_Q8 = const(128)  # any later, and the shock's beginning has slipped between samples
_LEAST_Q8 = const(-50)
_MOST_Q8 = const(400)
_MEMORY_STEPS = const(32)
# Standard deviations of a contact's time, if no step has a shock and if each has.
_UNDATED_Q8 = const(100)
_DATED_Q8 = const(36)


class Lateness:
    def __init__(self, history: History) -> None:
        self._history = history
        self._steps, self._late_q12, self._deviation_q12 = 0, _USUAL_Q8 << 4, _UNDATED_Q8 << 4

    def late_q8(self) -> int:
        return min(max(self._late_q12 >> 4, _LEAST_Q8), _MOST_Q8)

    def deviation_q8(self) -> int:
        return self._deviation_q12 >> 4

    def learn(self, contact: int, into_tick_q8: int) -> None:
        """From the tick in which the insole put a contact, and how far into it."""
        shock_q8 = self._history.first_shock_q8(
            contact, into_tick_q8 - _SHOCK_BEFORE_Q8, into_tick_q8 + _SHOCK_AFTER_Q8
        )
        late_q8, deviation_q8 = _USUAL_Q8, _UNDATED_Q8
        if shock_q8 != NO_SHOCK:
            late_q8, deviation_q8 = into_tick_q8 - shock_q8, _DATED_Q8
        self._steps = min(self._steps + 1, _MEMORY_STEPS)
        self._late_q12 += ((late_q8 << 4) - self._late_q12) // (self._steps + 1)
        self._deviation_q12 += ((deviation_q8 << 4) - self._deviation_q12) // (self._steps + 1)
