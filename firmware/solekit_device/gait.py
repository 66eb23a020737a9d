"""Which kind of movement a step belongs to, going by its timing and that of the steps before.

Slow jogging has no flight, so it is the stance that tells running from walking: real joggers' were
at most 0.45 s, and 19 in 20 walkers' at least 0.63 s.
"""

from solekit_device.viper import const, micropython, ptr32, words

UNKNOWN = const(0)
RUNNING = const(1)
WALKING = const(2)
STAIRS = const(3)  # walking that lands on the forefoot
HOPPING = const(4)  # bouncing, on one foot or on two
JUMPING = const(5)  # landing on both feet, and staying down
STANDING = const(6)
GAIT_NAMES = ("", "running", "walking", "stairs", "hopping", "jumping", "standing")

LONGEST_RUNNING_STANCE_MS = const(500)
LONGEST_WALKING_STANCE_MS = const(2_000)
STAIRS_SHARE = const(9_830)  # six tenths of the landing on the forefoot, in `fixed.ONE`s
TOGETHER_OF_STANCE_PCT = const(30)  # walking and running land half a stance or more apart
# A runner whose foot lands again this soon is sprinting, and is off the ground most of the time.
QUICK_STRIDE_MS = const(580)
QUICK_ON_GROUND_PCT = const(45)
# Slow jogging is like slow hopping, except that the other foot lands in between.
SLOW_STRIDE_MS = const(800)
SLOW_ON_GROUND_PCT = const(52)

# Each is followed by the right foot's.
_LANDED_MS = const(0)
_STANCE_MS = const(2)
_BOUNCES = const(4)
_LONG_AGO_MS = const(10_000)  # added to times, so that none is negative


class Gaits:
    def __init__(self, feet: int) -> None:
        self._state = words(_BOUNCES + 2)
        self._has_both_feet = feet > 1

    @micropython.viper
    def classify(self, side: int, contact_ms: int, stance_ms: int, landing_share: int) -> int:
        """Call this once a step. While the foot is down, give its last step's stance."""
        state = ptr32(self._state)
        landed_ms = contact_ms + _LONG_AGO_MS
        before_ms, other_ms = state[_LANDED_MS + side], state[_LANDED_MS + 1 - side]
        stride_ms, on_ground = landed_ms - before_ms, 100 * state[_STANCE_MS + side]
        state[_LANDED_MS + side] = landed_ms
        if stance_ms > LONGEST_WALKING_STANCE_MS:
            return STANDING
        state[_STANCE_MS + side] = stance_ms

        near_ms = stance_ms * TOGETHER_OF_STANCE_PCT // 100
        together = 0 - near_ms < landed_ms - other_ms and landed_ms - other_ms < near_ms
        if stance_ms > LONGEST_RUNNING_STANCE_MS:
            if together:
                return JUMPING
            return STAIRS if landing_share > STAIRS_SHARE else WALKING
        # The first foot of a pair to lift cannot know of the second, so it goes by the last pair.
        if together or (
            stride_ms < SLOW_STRIDE_MS
            and 0 - near_ms < before_ms - other_ms
            and before_ms - other_ms < near_ms
        ):
            return HOPPING

        bounces = 0
        if other_ms < before_ms and stride_ms < SLOW_STRIDE_MS:
            quick = stride_ms < QUICK_STRIDE_MS and on_ground > QUICK_ON_GROUND_PCT * stride_ms
            if quick or (bool(self._has_both_feet) and on_ground > SLOW_ON_GROUND_PCT * stride_ms):
                bounces = state[_BOUNCES + side] + 1
        state[_BOUNCES + side] = bounces
        return HOPPING if bounces > 1 else RUNNING  # once may be a stumble
