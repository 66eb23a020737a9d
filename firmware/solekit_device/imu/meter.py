"""One foot's strike angle: how far it has pitched between resting flat and landing again.

Pressure says when the foot rests and when it lands. The gyroscope is followed from the last
mid-stance to the contact, so no impact lies in the way, the angle is known as the foot lands, and
it is taken against the ground, sloping or not. Then it is followed on to the next mid-stance, where
the foot must be flat again. What is left over shows the gyroscope's bias, and how far to trust it.

Angles are in hundredths of a degree.
"""

from solekit_device.imu.drift import Drift
from solekit_device.imu.history import FORCE, ONE_G, TICK_US, History
from solekit_device.imu.lateness import Lateness
from solekit_device.imu.mounting import Mounting
from solekit_device.imu.pitch import Pitch
from solekit_device.imu.rest import STILL_TICKS, calmest_tick, last_stillness
from solekit_device.imu.rotation import Rotation
from solekit_device.imu.vectors import approach, normalise, square_root
from solekit_device.step import LEAD_SAMPLES, Step
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words

if TYPE_CHECKING:
    from collections.abc import Callable

SLOWEST_PERIOD_US = const(22_000)  # of the insole; a slower one cannot date a contact

_FLAT_AT_PCT = const(32)  # of the stance
_FLAT_EARLY_Q8 = const(100)  # 256ths of a tick, as the insole usually reads late
_LATEST_FLAT_PCT = const(55)
_LONGEST_STANCE_TICKS = const(170)  # a slow walk's; a stride of them must fit the history
_LONGEST_SWING_TICKS = const(90)
_WALKING_TICKS = const(50)  # of stance; a shorter one is never still
_LEAST_PUSH_OFF = const(1_400)  # the sine of half of 10 degrees, in UNITs
_LOWEST_CDEG = const(-4_000)
_HIGHEST_CDEG = const(5_000)

# Standard deviations.
_BEST_CDEG = const(112)
_COARSE_CDEG = const(110)  # for an IMU of 50 Hz


class ImuMeter:
    """Feed `history`, at least 20 ms ahead of a contact and at most 1.2 s ahead of the insole.

    After `measure`, `half_width_cdeg` is that of the angle's 90% interval, or 0 for no angle.
    """

    def __init__(self, side: int, period_us: int, zones_are_known: bool = True) -> None:
        self.history = History()
        self.angle_cdeg = self.half_width_cdeg = 0
        self.catch_up: Callable[[], object] = bool  # a board reads its IMU when it is called
        self._period_us, self._zones_are_known = period_us, zones_are_known
        self._rotation, self._mounting = Rotation(self.history), Mounting()
        self._lateness = Lateness(self.history)
        self._drift = Drift(self._rotation, self._mounting)
        self._pitch = Pitch(self.history, self._rotation, self._mounting, side)
        self._push_off, self._swing, self._scratch = words(3), words(3), words(3)
        self.restart()

    def restart(self) -> None:
        """Begin again at tick 0, with all that has been learnt about the sensor."""
        self.history.restart()
        self._flat = self._lift_off = -1  # ticks of the last stance
        self._stance_ticks = self._flat_overdue_q8 = 0
        self._contact = self._into_tick_q8 = 0
        self._was_on_tiptoe = False
        self._is_following = False  # whether the rotation has got from `_flat` to the contact

    def measure(self, step: Step) -> None:
        """Call this once for each contact that has forces, 40 ms or more into it."""
        self.angle_cdeg = self.half_width_cdeg = 0
        self._date_contact(step)
        if self.history.newest_tick() < self._contact + 2:
            self.catch_up()
        may_have_stood = self._flat < 0 or self._stance_ticks >= _WALKING_TICKS
        if may_have_stood and not self.history.flaws(self._contact - 1, self._contact):
            self._learn_from_stillness()
        self._is_following = self._follow_stride()
        if self._is_following and self._mounting.is_usual(self._push_off):
            angle_cdeg = self._strike_cdeg()
            if _LOWEST_CDEG < angle_cdeg < _HIGHEST_CDEG:
                self.angle_cdeg = angle_cdeg
                self.half_width_cdeg = self._deviation_cdeg() * 1_645 // 1_000

    def remember(self, step: Step) -> None:
        """Call this for every step that is over."""
        if not step.has_forces():
            self.angle_cdeg = self.half_width_cdeg = 0
        self._date_contact(step)
        contact = self._contact
        stance_ticks = min(step.samples, 10_000) * self._period_us // TICK_US
        due_q8 = self._into_tick_q8 + (stance_ticks << 8) * _FLAT_AT_PCT // 100 - _FLAT_EARLY_Q8
        flat = -1
        if stance_ticks <= _LONGEST_STANCE_TICKS and step.has_forces():
            end = contact + stance_ticks * _LATEST_FLAT_PCT // 100 + 1
            if self.history.newest_tick() < end + 2:
                self.catch_up()
            flat = calmest_tick(self.history, contact + (due_q8 + 128 >> 8), end, self._scratch)
        if self._is_following and flat >= 0 and not self.history.flaws(contact, flat + 2):
            self._learn_from_stride(flat)
        self._is_following = False
        self._flat, self._lift_off, self._stance_ticks = flat, contact + stance_ticks, stance_ticks
        self._flat_overdue_q8 = (flat - contact << 8) - due_q8 if flat >= 0 else 0
        self._was_on_tiptoe = (
            flat >= 0
            and self._zones_are_known
            and not _loads_the_heel(step.heel_cn, step.total_cn, LEAD_SAMPLES + step.samples)
        )

    def _date_contact(self, step: Step) -> None:
        """In an order that keeps within 31 bits."""
        period_us, first = self._period_us, step.first_sample
        rest_us = first % TICK_US * period_us - (step.contact_lead_q8 * period_us >> 8)
        self._contact = first // TICK_US * period_us + rest_us // TICK_US
        self._into_tick_q8 = (rest_us % TICK_US << 8) // TICK_US

    def _learn_from_stillness(self) -> None:
        """A foot that was last still was on the ground, and shows the bias and the vertical."""
        first = last_stillness(self.history, self._contact, self._scratch)
        if first < 0:
            return
        if self._flat < 0:  # in walking, even a flat foot creeps
            self._drift.stand(self._scratch)
        self.history.sum(self._scratch, FORCE, first, first + STILL_TICKS)
        if normalise(self._scratch) > ONE_G * STILL_TICKS // 2:
            self._mounting.stand(self._scratch)

    def _follow_stride(self) -> bool:
        """From the last mid-stance to two ticks before the contact, if it is a stride at all."""
        history, rotation, flat = self.history, self._rotation, self._flat
        if self._period_us > SLOWEST_PERIOD_US:
            return False
        if flat < 0 or not 4 < self._contact - self._lift_off < _LONGEST_SWING_TICKS:
            return False
        if history.flaws(flat - 2, self._contact + 2):
            return False
        rotation.start(flat)
        rotation.advance(self._lift_off)
        approach(self._push_off, rotation.vector, 1)
        rotation.advance(self._contact - 2)
        return normalise(self._push_off) > _LEAST_PUSH_OFF

    def _strike_cdeg(self) -> int:
        pitch, late_q8 = self._pitch, self._lateness.late_q8()
        risen_cdeg = pitch.heel_rise_cdeg(self._flat, self._flat_overdue_q8, self._was_on_tiptoe)
        return pitch.gained_cdeg(self._contact, self._into_tick_q8 - late_q8) - risen_cdeg

    def _deviation_cdeg(self) -> int:
        slowness_cdeg = max(0, self._period_us - TICK_US) // 100
        turning_cdeg = self._pitch.yaw_cdeg // 16  # on a bend, any tilt of the axes shows as pitch
        timing_cdeg = self._pitch.tick_cdeg * self._lateness.deviation_q8() >> 8
        variance = _BEST_CDEG * _BEST_CDEG + timing_cdeg * timing_cdeg
        variance += self._drift.variance_cdeg2()
        variance += slowness_cdeg * slowness_cdeg + turning_cdeg * turning_cdeg
        if self.history.is_coarse(self._contact - 1):
            variance += _COARSE_CDEG * _COARSE_CDEG
        if self._was_on_tiptoe:
            variance += self._pitch.tiptoe_variance_cdeg2()
        return square_root(variance)

    def _learn_from_stride(self, flat: int) -> None:
        """`flat` is the new mid-stance. The attributes are still those of the stance before."""
        history, mounting, force = self.history, self._mounting, self._scratch
        if self.half_width_cdeg:
            self._lateness.learn(self._contact, self._into_tick_q8)
            self._rotation.advance(flat)
            self._drift.learn(flat - self._flat)
            if mounting.has_stood and self._was_on_tiptoe:
                self._pitch.learn_tiptoe(self._flat, flat)
        history.sum_both_ways(self._swing, self._push_off, self._flat, self._contact - 1)
        normalise(self._swing)
        quarter = self._stance_ticks // 4
        history.sum(force, FORCE, self._flat + quarter // 3, self._flat + quarter + quarter // 3)
        normalise(force)
        strides = mounting.strides
        mounting.learn(self._push_off, self._swing, force)
        if mounting.strides < strides:  # it is in another place, or is another sensor
            self._drift.strides = self._pitch.tiptoe_strides = 0


@micropython.viper
def _loads_the_heel(heel_cn: object, total_cn: object, samples: int) -> bool:
    """Whether the heel ever bears a twelfth of the step's peak force."""
    heel, total = ptr32(heel_cn), ptr32(total_cn)
    most_heel = most_total = 0
    for at in range(samples):
        most_heel = heel[at] if heel[at] > most_heel else most_heel
        most_total = total[at] if total[at] > most_total else most_total
    return 12 * most_heel > most_total
