"""Turns readings into forces, adds them up into zones, and watches for broken cells.

Each cell is a force-sensing resistor in a divider. Its conductance, relative to the fixed
resistor's, is `(force / scale_n) ** exponent`, where the force includes the laces' preload.
"""

from solekit_device.records import FORCE_OFFSET_DN
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words

if TYPE_CHECKING:
    from solekit_device.installation import Json

_KNOTS = const(65)  # of each cell's table, one for every 1,024 readings
_LARGEST_FORCE_DN = const(60_000)
_LARGEST_ZONE_CN = const(1_000_000)
_AIRBORNE_DN = const(1_000)

RAIL_MARGIN = const(200)  # readings: twelve counts of a 12-bit ADC, six times its noise
_SNAP_DN = const(5_000)  # no sound cell sheds all of this much in one sample

_ELAPSED_US = const(0)  # copied from sampler
_TIME_MS = const(1)  # copied from sampler
_READINGS = const(3)  # copied from sampler

# The memory holds these words, and then a block for each cell.
_FEET = const(0)
_PER_FOOT = const(1)
_FORCE_OFFSET_DN = const(2)
_AIRBORNE_MS = const(3)  # and the next: when each foot was last in the air
_BLOCKS = const(5)

# A block. A level is a reading, turned over if need be so that it rises with the force.
_FLIP = const(0)
_OPEN_LEVEL = const(1)
_SATURATED_LEVEL = const(2)
_BROKEN_ABOVE_DN = const(3)  # to fall to the open rail from above this force is a fault
_FORE_SHARE_Q8 = const(4)
_LAST_SIGNAL_MS = const(5)
_LAST_FAULT_MS = const(6)  # one more than the time, so that zero means never
_FORCE_DN = const(7)
_BEARS_WEIGHT = const(8)
_TABLE = const(9)
_BLOCK_WORDS = const(_TABLE + _KNOTS)


def conductance(reading: float, rising: bool, supply: int) -> float:
    """Of a cell, relative to its divider's fixed resistor. `supply` is the top rail's reading."""
    share = reading / supply if rising else 1 - reading / supply
    share = min(max(share, 0.0), 0.995)
    return share / (1 - share)


class Cells:
    """Feet are numbered as the board has them: the only foot of a board for one is foot 0."""

    def __init__(self, wiring: "Json", calibration: "list[Json]") -> None:
        self.count = len(calibration)
        self.per_foot = self.count // len(wiring["sides"])
        self._memory = memory = words(_BLOCKS + self.count * _BLOCK_WORDS)
        memory[_FEET], memory[_PER_FOOT] = len(wiring["sides"]), self.per_foot
        memory[_FORCE_OFFSET_DN] = FORCE_OFFSET_DN
        for index in range(self.count):
            self._prepare(index, wiring, calibration[index])

    @micropython.viper
    def convert(
        self, samples: object, first: int, count: int, one: object, other: object
    ) -> object:
        """Fill `one` and `other` with each foot's rows for a resampler, from the sampler's rows.

        In those, each reading is replaced by its force, as the log holds it.
        """
        rows, memory = ptr32(samples), ptr32(self._memory)
        per_foot, offset_dn = memory[_PER_FOOT], memory[_FORCE_OFFSET_DN]
        for foot in range(memory[_FEET]):
            zones, row = ptr32(other if foot else one), first
            for at in range(0, 3 * count, 3):
                now_ms = rows[row + _TIME_MS]
                place = row + _READINGS + foot * per_foot
                end = place + per_foot
                block = _BLOCKS + foot * per_foot * _BLOCK_WORDS
                total_dn = fore_q8 = 0
                while place < end:
                    reading = rows[place]
                    level = reading ^ memory[block + _FLIP]
                    if level > memory[block + _OPEN_LEVEL]:
                        memory[block + _LAST_SIGNAL_MS] = now_ms
                        if level >= memory[block + _SATURATED_LEVEL]:
                            memory[block + _LAST_FAULT_MS] = now_ms + 1
                    elif memory[block + _FORCE_DN] >= memory[block + _BROKEN_ABOVE_DN]:
                        memory[block + _LAST_FAULT_MS] = now_ms + 1

                    knot = block + _TABLE + (reading >> 10)
                    force_dn = memory[knot]
                    force_dn += (memory[knot + 1] - force_dn) * (reading & 1023) >> 10
                    rows[place] = memory[block + _FORCE_DN] = force_dn
                    total_dn += force_dn - offset_dn
                    fore_q8 += (force_dn - offset_dn) * memory[block + _FORE_SHARE_Q8]
                    place += 1
                    block += _BLOCK_WORDS

                fore_cn = 10 * (fore_q8 >> 8)
                heel_cn = 10 * total_dn - fore_cn
                zones[at] = rows[row + _ELAPSED_US]
                zones[at + 1] = heel_cn if heel_cn < _LARGEST_ZONE_CN else _LARGEST_ZONE_CN
                zones[at + 2] = fore_cn if fore_cn < _LARGEST_ZONE_CN else _LARGEST_ZONE_CN
                if total_dn < _AIRBORNE_DN:
                    memory[_AIRBORNE_MS + foot] = now_ms
                row += _READINGS + memory[_FEET] * per_foot

    def last_airborne_ms(self, foot: int) -> int:
        return self._memory[_AIRBORNE_MS + foot]

    @micropython.viper
    def are_sound(self, first: int, count: int, since_ms: int, signal_since_ms: int) -> bool:
        """Whether none of `count` cells has been shorted, saturated or cut since `since_ms`.

        Without a preload, a cut wire reads like no load. So a cell that bears weight must also
        have given some signal since `signal_since_ms`, a time before the foot was loaded.
        """
        memory = ptr32(self._memory)
        for index in range(first, first + count):
            block = _BLOCKS + index * _BLOCK_WORDS
            if memory[block + _BEARS_WEIGHT] and memory[block + _LAST_SIGNAL_MS] < signal_since_ms:
                return False
            if memory[block + _LAST_FAULT_MS] and memory[block + _LAST_FAULT_MS] > since_ms:
                return False
        return True

    def _prepare(self, index: int, wiring: "Json", calibration: "Json") -> None:
        rising, preload_n = calibration["rising"], calibration["preload_n"]

        def force_n(reading: int) -> float:
            relative = conductance(reading, rising, wiring["supply_reading"])
            return calibration["scale_n"] * relative ** (1 / calibration["exponent"]) - preload_n

        lowest, highest = wiring["lowest_reading"], wiring["highest_reading"]
        flip = 0 if rising else 0xFFFF
        open_level, saturated_level = sorted((lowest ^ flip, highest ^ flip))
        rests_off_rail = (
            calibration["preloaded"] and force_n((open_level + 2 * RAIL_MARGIN) ^ flip) < 0
        )
        memory, block = self._memory, _BLOCKS + index * _BLOCK_WORDS
        memory[block + _FLIP] = flip
        memory[block + _OPEN_LEVEL] = open_level + RAIL_MARGIN
        memory[block + _SATURATED_LEVEL] = saturated_level - RAIL_MARGIN
        memory[block + _BROKEN_ABOVE_DN] = 0 if rests_off_rail else FORCE_OFFSET_DN + _SNAP_DN
        memory[block + _FORE_SHARE_Q8] = wiring["cells"][index]["fore_share_q8"]
        memory[block + _BEARS_WEIGHT] = int(calibration["bears_weight"])
        for knot in range(_KNOTS):
            force_dn = FORCE_OFFSET_DN + round(10 * force_n(knot << 10))
            memory[block + _TABLE + knot] = min(max(force_dn, 0), _LARGEST_FORCE_DN)
