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
_AIRBORNE_CN = const(10_000)

RAIL_MARGIN = const(200)  # readings: twelve counts of a 12-bit ADC, six times its noise
_PRELOADED_N = const(10)  # with this much on it at rest, a sound cell never reaches its rail
_SNAP_DN = const(5_000)  # nor does any cell shed this much in one sample

# For each cell. A level is a reading, turned over if need be so that it rises with the force.
_FLIP = const(0)
_OPEN_LEVEL = const(1)
_SATURATED_LEVEL = const(2)
_BROKEN_ABOVE_DN = const(3)  # to fall to the open rail from above this force is a fault
_SIDE = const(4)
_FORE_SHARE_Q8 = const(5)
_LAST_SIGNAL_MS = const(6)
_LAST_FAULT_MS = const(7)  # one more than the time, so that zero means never
_CELL_WORDS = const(8)


def conductance(reading: float, rising: bool, supply: int) -> float:
    """Of a cell, relative to its divider's fixed resistor. `supply` is the top rail's reading."""
    share = reading / supply if rising else 1 - reading / supply
    share = min(max(share, 0.0), 0.995)
    return share / (1 - share)


class Cells:
    """`convert` fills `forces_dn`, as the log holds them, and `zones_cn`: heel and fore a foot."""

    def __init__(self, wiring: "Json", calibration: "list[Json]") -> None:
        count = len(calibration)
        self.forces_dn = words(count)
        self.zones_cn = words(4)
        self.last_airborne_ms = words(2)
        self._bears_weight = [cell["bears_weight"] for cell in calibration]
        self._count = count
        self._tables = words(count * _KNOTS)
        self._cells = words(count * _CELL_WORDS)
        for index in range(count):
            self._prepare(index, wiring, calibration[index])

    @micropython.viper
    def convert(self, readings: object, now_ms: int) -> object:
        source, forces = ptr32(readings), ptr32(self.forces_dn)
        cells, tables = ptr32(self._cells), ptr32(self._tables)
        offset_dn = int(FORCE_OFFSET_DN)
        left = left_fore = right = right_fore = 0
        for index in range(int(self._count)):
            reading, cell = source[index], index * _CELL_WORDS
            level = reading ^ cells[cell + _FLIP]
            if level > cells[cell + _OPEN_LEVEL]:
                cells[cell + _LAST_SIGNAL_MS] = now_ms
                if level >= cells[cell + _SATURATED_LEVEL]:
                    cells[cell + _LAST_FAULT_MS] = now_ms + 1
            elif forces[index] >= cells[cell + _BROKEN_ABOVE_DN]:
                cells[cell + _LAST_FAULT_MS] = now_ms + 1

            knot = index * _KNOTS + (reading >> 10)
            force_dn = tables[knot] + ((tables[knot + 1] - tables[knot]) * (reading & 1023) >> 10)
            forces[index] = force_dn
            force_cn = 10 * (force_dn - offset_dn)
            fore_cn = force_cn * cells[cell + _FORE_SHARE_Q8] >> 8
            if cells[cell + _SIDE]:
                right += force_cn
                right_fore += fore_cn
            else:
                left += force_cn
                left_fore += fore_cn

        zones, airborne = ptr32(self.zones_cn), ptr32(self.last_airborne_ms)
        zones[0] = left - left_fore if left - left_fore < _LARGEST_ZONE_CN else _LARGEST_ZONE_CN
        zones[1] = left_fore if left_fore < _LARGEST_ZONE_CN else _LARGEST_ZONE_CN
        zones[2] = right - right_fore if right - right_fore < _LARGEST_ZONE_CN else _LARGEST_ZONE_CN
        zones[3] = right_fore if right_fore < _LARGEST_ZONE_CN else _LARGEST_ZONE_CN
        if left < _AIRBORNE_CN:
            airborne[0] = now_ms
        if right < _AIRBORNE_CN:
            airborne[1] = now_ms

    def is_sound(self, side: int, since_ms: int, signal_since_ms: int) -> bool:
        """Whether no cell of a foot is `faulty`."""
        for index in range(self._count):
            mine = self._cells[index * _CELL_WORDS + _SIDE] == side
            if mine and self.faulty(index, since_ms, signal_since_ms):
                return False
        return True

    def faulty(self, index: int, since_ms: int, signal_since_ms: int) -> bool:
        """Whether a cell has been shorted, saturated or cut since `since_ms`.

        Without a preload, a cut wire reads like no load. So a cell that bears weight must also
        have given some signal since `signal_since_ms`, a time before the foot was loaded.
        """
        cell = index * _CELL_WORDS
        silent = self._cells[cell + _LAST_SIGNAL_MS] < signal_since_ms
        return self._cells[cell + _LAST_FAULT_MS] > max(since_ms, 0) or (
            silent and self._bears_weight[index]
        )

    def _prepare(self, index: int, wiring: "Json", calibration: "Json") -> None:
        rising, preload_n = calibration["rising"], calibration["preload_n"]
        lowest, highest = wiring["lowest_reading"], wiring["highest_reading"]
        flip = 0 if rising else 0xFFFF
        open_level, saturated_level = sorted((lowest ^ flip, highest ^ flip))
        cell, at = self._cells, index * _CELL_WORDS
        cell[at + _FLIP] = flip
        cell[at + _OPEN_LEVEL] = open_level + RAIL_MARGIN
        cell[at + _SATURATED_LEVEL] = saturated_level - RAIL_MARGIN
        cell[at + _BROKEN_ABOVE_DN] = 0 if preload_n > _PRELOADED_N else FORCE_OFFSET_DN + _SNAP_DN
        cell[at + _SIDE] = wiring["cells"][index]["side"]
        cell[at + _FORE_SHARE_Q8] = wiring["cells"][index]["fore_share_q8"]
        for knot in range(_KNOTS):
            relative = conductance(knot << 10, rising, wiring["supply_reading"])
            force_n = calibration["scale_n"] * relative ** (1 / calibration["exponent"]) - preload_n
            force_dn = FORCE_OFFSET_DN + round(10 * force_n)
            self._tables[index * _KNOTS + knot] = min(max(force_dn, 0), _LARGEST_FORCE_DN)
