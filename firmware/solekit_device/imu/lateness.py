"""How late the insole reports a contact, by the IMU's clock.

A heel strike turns at about 400 degrees a second, so each millisecond is worth 0.4 degrees. The
ground jolts both the gyroscope and the accelerometer, which dates the contact. One step does so
only roughly, and each runner a little differently, so this is a mean over many steps that moves a
usual value only part of the way, and within bounds.
"""

from solekit_device.imu.history import FORCE, TURN, History
from solekit_device.viper import const

# Times count 256ths of a tick, beyond the 4 ms that `meter` allows in any case. The first two were
# fitted to the runners of Fukuchi et al. 2017, with insoles from 0 to 10 ms late.
_USUAL_Q8 = const(107)
_TRUST_PCT = const(51)
_USUAL_JOLTS_Q8 = const(-23)  # from the jolts to the insole's contact
_LEAST_Q8 = const(-50)
_MOST_Q8 = const(300)
_MEMORY_STEPS = const(32)


class Lateness:
    def __init__(self, history: History) -> None:
        self.late_q8 = _USUAL_Q8
        self._history = history
        self._steps = self._mean_q12 = 0

    def learn(self, contact: int, into_tick_q8: int) -> None:
        """From the tick in which the insole put a contact, and how far into it."""
        turn_q8 = self._history.jolt_q8(TURN, contact - 2, contact + 2)
        force_q8 = self._history.jolt_q8(FORCE, contact - 2, contact + 3)
        later_q8 = into_tick_q8 + 512 - (turn_q8 + 2 * force_q8) // 3 - _USUAL_JOLTS_Q8
        self._steps = min(self._steps + 1, _MEMORY_STEPS)
        self._mean_q12 += ((later_q8 << 4) - self._mean_q12) // (self._steps + 1)
        late_q8 = _USUAL_Q8 + (self._mean_q12 >> 4) * _TRUST_PCT // 100
        self.late_q8 = min(max(late_q8, _LEAST_Q8), _MOST_Q8)
