"""The latest sample, as the payload of a READINGS or a FORCES message."""

import struct
from array import array

from solekit_device.records import FORCE_OFFSET_DN
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr16, ptr32

if TYPE_CHECKING:
    from solekit_device.cop import CopMeter
    from solekit_device.wearable.sampler import Sampler

_NOW_MS = const(0)  # copied from sampler
_TAIL = const(6)  # copied from sampler
_TIME_BYTES = const(4)
_POSITION_BYTES = const(8)
_NO_POSITION = struct.pack("<2f", float("nan"), float("nan"))


class Snapshot:
    """`cop_meters` has an entry for each foot if this is of forces, and none for readings."""

    def __init__(self, sampler: "Sampler", cells: int, cop_meters: "list[CopMeter | None]") -> None:
        self.has_sample = False
        self._samples, self._cells = sampler.memory, cells
        self._payload = bytearray(bytes(_TIME_BYTES + 2 * cells) + _NO_POSITION * len(cop_meters))
        self._cop_meters = [
            (foot, meter)
            for foot, meter in enumerate(cop_meters)
            if meter and meter.cells * len(cop_meters) == cells
        ]

    @micropython.viper
    def capture(self) -> object:
        """Copy the row that the sampler last took. A run turns its readings into forces."""
        samples, out, cells = ptr32(self._samples), ptr16(self._payload), int(self._cells)
        out[0] = samples[_NOW_MS] & 0xFFFF
        out[1] = samples[_NOW_MS] >> 16
        for cell in range(cells):
            out[2 + cell] = samples[samples[_TAIL] - cells + cell]
        self.has_sample = True

    def payload(self) -> bytearray:
        if self._cop_meters:
            self._measure_positions()
        return self._payload

    def _measure_positions(self) -> None:
        logged = struct.unpack_from(f"<{self._cells}H", self._payload, _TIME_BYTES)
        forces_cn = array("i", [max(0, 10 * (dn - FORCE_OFFSET_DN)) for dn in logged])
        for foot, meter in self._cop_meters:
            meter.measure(forces_cn, foot * meter.cells)
            at = _TIME_BYTES + 2 * self._cells + _POSITION_BYTES * foot
            self._payload[at : at + _POSITION_BYTES] = bytes(meter.position_mm)
