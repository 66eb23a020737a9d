"""From one frame of cell forces to its centre of pressure (CoP) and an aligner's other inputs.

Each input is a row of one table of integer weights, which the host makes, and applies itself with
the same result. The first two rows are the CoP: the mean of their weights, weighted by force.
Then come sums of forces, in centinewtons, and then counts of active cells.

The table is sparse, and is one array of words that are never negative:

    cells, rows, the first row that counts
    for each cell, the force above which it is active
    for each row, the index at which its entries end
    the entries, each (weight + WEIGHT_ONE) << SOURCE_BITS | source

A source is a cell's force, or from `cells` upwards, whether a cell is active.
"""

from array import array

from solekit_device.viper import const, micropython, ptr32, words

WEIGHT_BITS = const(14)
WEIGHT_ONE = const(1 << WEIGHT_BITS)  # no weight is larger in size
SOURCE_BITS = const(12)
HEADER_WORDS = const(3)
COP_ROWS = const(2)
MAX_CELLS = const(1500)
MAX_CELL_CN = const(600_000)
# Forces are halved until their sum is under this, which keeps every row within 31 bits.
MAX_SCALED_TOTAL = const(60_000)
MIN_TOTAL_CN = const(2000)  # under 20 N, the foot is off the ground and has no CoP


class FrameReducer:
    """`reduce` fills `inputs`, and allocates nothing."""

    def __init__(self, table: "array[int]") -> None:
        self.cells = table[0]
        self.inputs = array("f", bytes(4 * table[1]))  # whole numbers, so nothing is rounded
        self._table = table
        self._sources = words(2 * self.cells)

    @micropython.viper
    def reduce(self, forces_cn: object, first: int) -> int:
        """Take the frame that starts at `forces_cn[first]`, and return its total force.

        No force may be negative. Under MIN_TOTAL_CN, `inputs` is left as it was.
        """
        forces = ptr32(forces_cn)
        table = ptr32(self._table)
        sources = ptr32(self._sources)
        cells = table[0]
        total = 0
        for cell in range(cells):
            force = forces[first + cell]
            if force > MAX_CELL_CN:
                force = MAX_CELL_CN
            sources[cell] = force
            sources[cells + cell] = 1 if force > table[HEADER_WORDS + cell] else 0
            total += force
        if total < MIN_TOTAL_CN:
            return total

        shift = 0
        while total >> shift >= MAX_SCALED_TOTAL:
            shift += 1
        half = (1 << shift) >> 1
        scaled_total = 0
        for cell in range(cells):
            sources[cell] = (sources[cell] + half) >> shift
            scaled_total += sources[cell]

        inputs = self.inputs
        ends = HEADER_WORDS + cells
        at = ends + table[1]
        for row in range(table[1]):
            end = table[ends + row]
            value = 0
            while at < end:
                entry = table[at]
                weight = (entry >> SOURCE_BITS) - WEIGHT_ONE
                value += weight * sources[entry & ((1 << SOURCE_BITS) - 1)]
                at += 1
            if row < COP_ROWS:
                value = (value + (scaled_total >> 1)) // scaled_total
            elif row < table[2]:
                value >>= WEIGHT_BITS - shift
            inputs[row] = value
        return total
