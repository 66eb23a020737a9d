"""What solekit knows about each chip. Pins follow the makers' GPIO tables.

Sources: the Raspberry Pi Pico and Pico 2 datasheets, and "GPIO & RTC GPIO" in the ESP-IDF
programming guide.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

SUPPLY_MV = 3300  # of every chip here, and so of the cells' dividers


@dataclass(frozen=True)
class Chip:
    name: str
    default_profile: str
    target: str  # as the compiler knows it
    architecture: str  # as MicroPython knows it
    heap_bytes: int  # free under stock MicroPython, rounded well down
    pins: frozenset[int]
    adc_pins: frozenset[int]
    reserved: Mapping[int, str]  # pins that exist, and why they must be left alone
    adc_range_mv: tuple[int, int]  # what every such chip can read; none reaches both rails
    adc2_pins: frozenset[int] = frozenset()
    input_only_pins: frozenset[int] = frozenset()

    @property
    def is_esp32(self) -> bool:
        return self.name.startswith("esp32")

    @property
    def i2c_rule(self) -> str:
        if self.is_esp32:
            return f"the {self.name} has one I2C bus. Give both IMUs the same pins"
        return (
            "one bus has SDA on pin 0, 4, 8 and so on, and SCL on 1, 5, 9; the other has them on "
            "2, 6, 10 and 3, 7, 11. Use each bus on one pair of pins"
        )

    def i2c_bus(self, sda: int, scl: int, all_pins: Sequence[tuple[int, int]]) -> int | None:
        """The number of the bus for these pins, among `all_pins`, or None if there is none."""
        if not self.is_esp32:
            return sda >> 1 & 1 if sda % 2 == 0 and scl % 4 == sda % 4 + 1 else None
        number = all_pins.index((sda, scl))
        return None if number and self.name == "esp32c3" else number


def _reasons(**pins_by_reason: Iterable[int]) -> dict[int, str]:
    return {pin: _REASONS[key] for key, pins in pins_by_reason.items() for pin in pins}


_REASONS = {
    "power": "serves the Pico's power supply",
    "flash": "is wired to the flash memory or PSRAM",
    "strapping": "sets how the chip boots",
    "console": "carries the USB or serial console",
}


def _pico(name: str, profile: str, target: str, architecture: str, heap_bytes: int) -> Chip:
    """A Pico does not bring pin 29 out, but XIAO and Zero boards do."""
    pins, adc_pins = frozenset(range(30)), frozenset({26, 27, 28, 29})
    reserved, range_mv = _reasons(power=[23, 24]), (20, 3280)
    return Chip(name, profile, target, architecture, heap_bytes, pins, adc_pins, reserved, range_mv)


_ALL = (
    _pico("rp2040", "pico", "cortex-m0plus", "armv6m", 220_000),
    _pico("rp2350", "pico2", "cortex-m33", "armv7emsp", 440_000),
    Chip(
        name="esp32",
        default_profile="esp32",
        target="xtensa",
        architecture="xtensawin",
        heap_bytes=140_000,
        pins=frozenset(range(40)) - {20, 24, 28, 29, 30, 31},
        adc_pins=frozenset(range(32, 40)),
        reserved=_reasons(
            flash=[*range(6, 12), 16, 17], strapping=[0, 2, 5, 12, 15], console=[1, 3]
        ),
        adc2_pins=frozenset({0, 2, 4, 12, 13, 14, 15, 25, 26, 27}),
        input_only_pins=frozenset(range(34, 40)),
        adc_range_mv=(160, 3000),
    ),
    Chip(
        name="esp32s3",
        default_profile="esp32-s3",
        target="xtensa",
        architecture="xtensawin",
        heap_bytes=200_000,
        pins=frozenset(range(49)) - {22, 23, 24, 25},
        adc_pins=frozenset(range(1, 11)),
        reserved=_reasons(flash=range(26, 38), strapping=[0, 3, 45, 46], console=[19, 20, 43, 44]),
        adc2_pins=frozenset(range(11, 21)),
        adc_range_mv=(20, 3000),
    ),
    Chip(
        name="esp32c3",
        default_profile="esp32-c3",
        target="rv32imc",
        architecture="rv32imc",
        heap_bytes=160_000,
        pins=frozenset(range(22)),
        adc_pins=frozenset(range(5)),
        reserved=_reasons(flash=range(11, 18), strapping=[2, 8, 9], console=range(18, 22)),
        adc2_pins=frozenset({5}),
        adc_range_mv=(20, 2500),
    ),
)
CHIPS = {chip.name: chip for chip in _ALL}


def chip_of(machine: str) -> Chip | None:
    """From MicroPython's own description, such as "Raspberry Pi Pico with RP2040"."""
    name = machine.rpartition(" with ")[2].lower().replace("-", "")
    family = re.match(r"rp\d{4}|esp32([cshp]\d+)?", name)
    return CHIPS.get(family[0]) if family else None
