"""One foot's strike angle: how far it has pitched between resting flat and landing again.

Pressure says when the foot rests and when it lands. The gyroscope is followed from the last
mid-stance to the contact, so no impact lies in the way, the angle is known as the foot lands, and
it is taken against the ground, sloping or not. Then it is followed on to the next mid-stance, where
the foot must be flat again. What is left over shows the gyroscope's bias, and how far to trust it.

Angles are in hundredths of a degree.
"""

from solekit_device.imu.history import FORCE, ONE_G, TICK_US, TURN, History
from solekit_device.imu.lateness import Lateness
from solekit_device.imu.mounting import Mounting
from solekit_device.imu.rotation import Rotation
from solekit_device.imu.vectors import (
    approach,
    arcsine_cdeg,
    dot,
    normalise,
    square_root,
)
from solekit_device.step import LEAD_SAMPLES, Step
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words

if TYPE_CHECKING:
    from collections.abc import Callable

    from solekit_device.imu.vectors import Vector

SLOWEST_PERIOD_US = const(22_000)  # of the insole; a slower one cannot date a contact

_FLAT_AT_PCT = const(32)  # of the stance
_LONGEST_STANCE_TICKS = const(170)  # a slow walk's; a stride of them must fit the history
_LATEST_FLAT_PCT = const(55)
_LONGEST_SWING_TICKS = const(90)
_STILL_TICKS = const(16)
_STILL_SEARCH_TICKS = const(200)
_WALKING_TICKS = const(50)  # of stance; a shorter one is never still

# Turning, in a tick's units: 11.4 to one degree a second.
_STILL_CHANGE = const(70)
_LARGEST_BIAS = const(290)
_CALM_FLAT = const(3_400)
_FASTEST_FLAT = const(4_500)
_FASTEST_HEEL_RISE = const(1_700)
_LEAST_PUSH_OFF = const(1_400)  # the sine of half of 10 degrees, in UNITs

_LOOK_EARLY_Q8 = const(100)  # 256ths of a tick

# These four were fitted to the runners of Fukuchi et al. 2017. A shoe in mid-stance is not quite as
# it stands: it is tipped forwards, and the more, the faster its heel is rising. And the axis that a
# foot turns about is a few degrees off the shoe's, so some of its roll and yaw belong to the pitch.
_RUNNING_HEEL_RISE_CDEG = const(73)
_HEEL_RISE_TICKS_Q8 = const(428)
_ROLL_SHARE_Q8 = const(25)
_YAW_SHARE_Q8 = const(31)
_USUAL_YAW = const(860)  # the sine of half of 6 degrees

_LOWEST_CDEG = const(-4_000)
_HIGHEST_CDEG = const(5_000)
_LARGEST_LEFTOVER_CDEG = const(1_000)
_LARGEST_TURN_CDEG = const(1_500)  # of the heading, in a stride that shows the bias
_BIAS_MEMORY_STRIDES = const(40)
_STILLNESS_IS_WORTH_STRIDES = const(30)
_HEEL_RISE_STRIDES = const(3)  # before their mean acceleration is believed
_USUAL_HEEL_RISE_CDEG = const(450)  # no more than this is already allowed for, or is noise

# Standard deviations.
_BEST_CDEG = const(150)
_UNKNOWN_BIAS_CDEG = const(200)
_UNKNOWN_HEEL_RISE_CDEG = const(400)


class ImuMeter:
    """Feed `history`, at least 40 ms ahead of a contact and at most 1.2 s ahead of the insole.

    After `measure`, `half_width_cdeg` is that of the angle's 90% interval, or 0 for no angle.
    """

    def __init__(self, side: int, period_us: int, zones_are_known: bool = True) -> None:
        self.history = History()
        self.angle_cdeg = self.half_width_cdeg = 0
        self.catch_up: Callable[[], object] = bool  # a board reads its IMU when it is called
        self._period_us, self._zones_are_known = period_us, zones_are_known
        self._outwards = -1 if side == 0 else 1
        self._rotation, self._mounting, self._lateness = (
            Rotation(self.history),
            Mounting(),
            Lateness(self.history),
        )
        self._push_off, self._swing, self._scratch = words(3), words(3), words(3)
        self._mean_up = words(3)  # in mid-stance
        self._yaw_cdeg = 0  # in the last stride
        self._bias_strides = self._heel_rise_strides = 0
        self._leftover_square = 150 * 150  # its mean
        self.restart()

    def restart(self) -> None:
        """Begin again at tick 0, with all that has been learnt about the sensor."""
        self.history.restart()
        self._flat = self._lift_off = -1  # ticks of the last stance
        self._stance_ticks = 0
        self._contact = self._into_tick_q8 = 0
        self._heel_was_down = True
        self._is_following = False  # whether the rotation has got from `_flat` to the contact

    def measure(self, step: Step) -> None:
        """Call this once for each contact that has forces, 40 ms or more into it."""
        self.angle_cdeg = self.half_width_cdeg = 0
        self._date_contact(step)
        if self.history.newest_tick() < self._contact + 3:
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
        contact, stance_ticks = (
            self._contact,
            min(step.samples, 10_000) * self._period_us // TICK_US,
        )
        flat = -1
        if stance_ticks <= _LONGEST_STANCE_TICKS and step.has_forces():
            flat = self._calmest_flat(stance_ticks)
        if self._is_following and flat >= 0 and not self.history.flaws(contact, flat + 2):
            self._learn_from_stride(flat)
        self._is_following = False
        self._flat, self._lift_off = flat, contact + stance_ticks
        self._stance_ticks = stance_ticks
        self._heel_was_down = (
            flat < 0
            or not self._zones_are_known
            or _loads_the_heel(step.heel_cn, step.total_cn, LEAD_SAMPLES + step.samples)
        )

    def _calmest_flat(self, stance_ticks: int) -> int:
        """The tick of mid-stance. It comes later while the impact still rings."""
        history, turn, contact = self.history, self._scratch, self._contact
        flat = contact + (self._into_tick_q8 + (stance_ticks << 8) * _FLAT_AT_PCT // 100 + 28 >> 8)
        end = contact + stance_ticks * _LATEST_FLAT_PCT // 100 + 1
        if history.newest_tick() < end + 2:
            self.catch_up()
        if history.flaws(flat - 1, end + 1):
            return -1
        calmest, least = flat, 1 << 20
        for tick in range(flat, end):
            history.sum(turn, TURN, tick - 1, tick + 1)
            unrest = _largest(turn) // 2 + history.widest_change(tick - 1, tick + 1, least)
            if unrest < least:
                calmest, least = tick, unrest
            if unrest < _CALM_FLAT:
                break
        return calmest if least < _FASTEST_FLAT else -1

    def _date_contact(self, step: Step) -> None:
        """In an order that keeps within 31 bits."""
        period_us, first = self._period_us, step.first_sample
        rest_us = first % TICK_US * period_us - (step.contact_lead_q8 * period_us >> 8)
        self._contact = first // TICK_US * period_us + rest_us // TICK_US
        self._into_tick_q8 = (rest_us % TICK_US << 8) // TICK_US

    def _learn_from_stillness(self) -> None:
        """A foot that was last still was on the ground, and shows the bias and the vertical."""
        history, turn, end = self.history, self._scratch, self._contact - _STILL_TICKS
        while end > self._contact - _STILL_SEARCH_TICKS:
            end -= _STILL_TICKS // 4
            first = end - _STILL_TICKS
            if history.widest_change(first, end, _STILL_CHANGE) < _STILL_CHANGE:
                history.sum(turn, TURN, first, end)
                if history.flaws(first, end) or _largest(turn) > _LARGEST_BIAS * _STILL_TICKS:
                    continue
                if self._flat < 0:  # in walking, even a flat foot creeps
                    approach(self._rotation.bias, turn, 1)
                    self._bias_strides = _STILLNESS_IS_WORTH_STRIDES
                history.sum(self._scratch, FORCE, first, end)
                if normalise(self._scratch) > ONE_G * _STILL_TICKS // 2:
                    self._mounting.stand(self._scratch)
                return

    def _follow_stride(self) -> bool:
        """From the last mid-stance to two ticks before the contact, if it is a stride at all."""
        history, rotation, flat = self.history, self._rotation, self._flat
        if self._period_us > SLOWEST_PERIOD_US:
            return False
        if flat < 0 or not 4 < self._contact - self._lift_off < _LONGEST_SWING_TICKS:
            return False
        if history.flaws(flat - 2, self._contact + 3):
            return False
        rotation.start(flat)
        rotation.advance(self._lift_off)
        approach(self._push_off, rotation.vector, 1)
        rotation.advance(self._contact - 2)
        return normalise(self._push_off) > _LEAST_PUSH_OFF

    def _strike_cdeg(self) -> int:
        mounting, rotation = self._mounting, self._rotation
        # Up to a moment that is seldom after the true contact, as the impact would spoil it.
        moment_q8 = self._into_tick_q8 - _LOOK_EARLY_Q8
        part_q8 = moment_q8 & 255
        rotation.advance(self._contact + (moment_q8 >> 8))
        roll, yaw = dot(rotation.vector, mounting.forward), dot(rotation.vector, mounting.up)
        toes_down = dot(rotation.vector, mounting.left)
        # Any more yaw is a bend, of which a known vertical leaves nothing in the pitch.
        own_yaw = min(max(yaw, -_USUAL_YAW), _USUAL_YAW) if mounting.has_stood else yaw
        misplaced = roll * _ROLL_SHARE_Q8 + own_yaw * _YAW_SHARE_Q8
        toes_down += self._outwards * misplaced >> 8
        self._yaw_cdeg = 2 * arcsine_cdeg(yaw)
        pitch_cdeg = arcsine_cdeg((roll * yaw - rotation.scalar * toes_down) >> 13)

        rate = self._toes_down_rate(rotation.tick, 1)
        ahead = rate + ((self._toes_down_rate(rotation.tick + 1, 1) - rate) * part_q8 >> 8)
        pitch_cdeg += _turn_cdeg((ahead * self._lateness.late_q8 - rate * part_q8) >> 8)
        return pitch_cdeg - self._heel_rise_cdeg()

    def _toes_down_rate(self, first: int, ticks: int) -> int:
        """The mean turning of those ticks about the shoe's crosswise axis."""
        turn, left = self._scratch, self._mounting.left
        self.history.sum(turn, TURN, first, first + ticks)
        for axis in range(3):
            turn[axis] = turn[axis] // ticks - (self._rotation.bias[axis] >> 4)
        return dot(turn, left)

    def _heel_rise_cdeg(self) -> int:
        """How far the toes pointed down in the last mid-stance, against standing."""
        rate = min(max(self._toes_down_rate(self._flat - 2, 2), 0), _FASTEST_HEEL_RISE)
        usual_cdeg = _turn_cdeg(rate * _HEEL_RISE_TICKS_Q8 >> 8)
        if self._stance_ticks < _WALKING_TICKS:
            usual_cdeg += _RUNNING_HEEL_RISE_CDEG
        if self._heel_was_down or self._heel_rise_strides < _HEEL_RISE_STRIDES:
            return usual_cdeg
        seen_cdeg = -arcsine_cdeg(dot(self._mean_up, self._mounting.forward))
        return seen_cdeg if seen_cdeg > _USUAL_HEEL_RISE_CDEG else usual_cdeg

    def _deviation_cdeg(self) -> int:
        variance = _BEST_CDEG * _BEST_CDEG + self._leftover_square // 8
        variance += _UNKNOWN_BIAS_CDEG * _UNKNOWN_BIAS_CDEG // (1 + 2 * self._bias_strides)
        slowness_cdeg = max(0, self._period_us - TICK_US) // 100
        turning_cdeg = self._yaw_cdeg // 16  # on a bend, any tilt of the axes shows as pitch
        variance += slowness_cdeg * slowness_cdeg + turning_cdeg * turning_cdeg
        if not self._heel_was_down:
            is_seen = self._heel_rise_strides >= _HEEL_RISE_STRIDES
            variance += _UNKNOWN_HEEL_RISE_CDEG * _UNKNOWN_HEEL_RISE_CDEG // (4 if is_seen else 1)
        return square_root(variance)

    def _learn_from_stride(self, flat: int) -> None:
        """`flat` is the new mid-stance. The attributes are still those of the stance before."""
        history, mounting, force = self.history, self._mounting, self._scratch
        if self.half_width_cdeg:
            self._lateness.learn(self._contact, self._into_tick_q8)
            self._rotation.advance(flat)
            self._learn_bias(flat - self._flat)
            if mounting.has_stood and not self._heel_was_down:
                self._learn_heel_rise(flat)
        history.sum_both_ways(self._swing, self._push_off, self._flat, self._contact - 1)
        normalise(self._swing)
        quarter = self._stance_ticks // 4
        history.sum(force, FORCE, self._flat + quarter // 3, self._flat + quarter + quarter // 3)
        normalise(force)
        strides = mounting.strides
        mounting.learn(self._push_off, self._swing, force)
        if mounting.strides < strides:  # it is in another place, or is another sensor
            self._bias_strides = self._heel_rise_strides = 0

    def _learn_bias(self, ticks: int) -> None:
        """Turning about the vertical is real. Any other that is left after a stride is not."""
        leftover, bias, up = self._rotation.vector, self._rotation.bias, self._mounting.up
        heading = dot(leftover, up)
        pitch_cdeg = 2 * arcsine_cdeg(dot(leftover, self._mounting.left))
        if abs(2 * arcsine_cdeg(heading)) > _LARGEST_TURN_CDEG:
            return
        square = min(abs(pitch_cdeg), _LARGEST_LEFTOVER_CDEG) ** 2
        if self._bias_strides:
            self._leftover_square += (square - self._leftover_square) // 8
        if abs(pitch_cdeg) < _LARGEST_LEFTOVER_CDEG or not self._bias_strides:
            self._bias_strides = min(self._bias_strides + 1, _BIAS_MEMORY_STRIDES)
            for axis in range(3):  # half of the angle in UNITs is 128 times as much in the bias's
                tilt = leftover[axis] - (heading * up[axis] >> 14)
                bias[axis] += 128 * tilt // (ticks * self._bias_strides)

    def _learn_heel_rise(self, flat: int) -> None:
        """Over a whole stride, the mean acceleration points up, unless an impact has clipped it."""
        rotation, total = self._rotation, self._scratch
        total[0] = total[1] = total[2] = 0
        rotation.start(self._flat)
        for _ in range(self._flat, flat):
            rotation.add_force(total)
            rotation.advance(rotation.tick + 1)
        if abs(normalise(total) // (flat - self._flat) - ONE_G) < ONE_G // 6:
            self._heel_rise_strides = min(self._heel_rise_strides + 1, 16)
            approach(self._mean_up, total, self._heel_rise_strides)


def _largest(vector: "Vector") -> int:
    return max(abs(vector[0]), abs(vector[1]), abs(vector[2]))


def _turn_cdeg(turn: int) -> int:
    return turn * 5_730 >> 16


@micropython.viper
def _loads_the_heel(heel_cn: object, total_cn: object, samples: int) -> bool:
    """Whether the heel ever bears a twelfth of the step's peak force."""
    heel, total = ptr32(heel_cn), ptr32(total_cn)
    most_heel = most_total = 0
    for at in range(samples):
        most_heel = heel[at] if heel[at] > most_heel else most_heel
        most_total = total[at] if total[at] > most_total else most_total
    return 12 * most_heel > most_total
