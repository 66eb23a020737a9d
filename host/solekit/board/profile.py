"""A board profile: which chip it is, and what is wired to which pin."""

import hashlib
import json
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from solekit.board.chips import CHIPS, SUPPLY_MV, Chip
from solekit.errors import SolekitError, explain_invalid
from solekit.files.names import plain_name
from solekit.files.toml import read_toml
from solekit.layouts import Layout, load_layout
from solekit.recordings import SIDES, Side

_FOLDER = files("solekit.board") / "profiles"
BUILT_IN = tuple(sorted(entry.name.removesuffix(".toml") for entry in _FOLDER.iterdir()))
CELLS_PER_FOOT = range(2, 17)
_LONGEST_LAYOUT_BYTES = 1000  # it goes in one frame, with the names of runner and model
_ESP32_READINGS_PER_MV = 1000 / 64  # its readings are 64 microvolts each


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Wire(_Table):
    pin: int
    channel: Annotated[int, Field(ge=0, le=15)] | None = None  # of a multiplexer on that pin


class Multiplexer(_Table):
    select_pins: Annotated[list[int], Field(min_length=1, max_length=4)]  # S0 first
    settle_us: Annotated[int, Field(ge=0, le=200)] = 10


class Pins(_Table):
    buzzer: int | None = None
    motor: int | None = None
    led: int | None = None
    sync_led: int | None = None
    trigger: int | None = None
    button: int | None = None  # to ground; held, it asks for a new baseline


class ImuWires(_Table):
    sda: int
    scl: int
    address_pin: Literal["low", "high"] = "low"  # AD0 on an MPU-6050, SDO or SA0 on an LSM6


class _ProfileFile(_Table):
    chip: str
    layout: str = "two-zone"
    rate_hz: Annotated[int, Field(ge=100, le=500)] = 100
    oversampling: Literal[1, 2, 4, 8, 16] = 2
    multiplexer: Multiplexer | None = None
    left: dict[str, Wire] = {}
    right: dict[str, Wire] = {}
    pins: Pins = Pins()
    imu: dict[Side, ImuWires] = {}

    @field_validator("chip")
    @classmethod
    def _known_chip(cls, chip: str) -> str:
        if (name := chip.lower().replace("-", "")) not in CHIPS:
            raise ValueError(f"should be one of {', '.join(CHIPS)}")
        return name

    @field_validator("left", "right")
    @classmethod
    def _plain_names(cls, wires: dict[str, Wire]) -> dict[str, Wire]:
        return {plain_name(cell): wire for cell, wire in wires.items()}


class Profile(_ProfileFile):
    """A profile file with its name, and its layout looked up. A board keeps a copy as JSON."""

    name: str
    insole: Layout

    @property
    def cells(self) -> list[tuple[Side, str, Wire]]:
        """In the order in which they are sampled, logged and calibrated."""
        feet = zip(SIDES, (self.left, self.right), strict=True)
        return [
            (side, cell, wires[cell]) for side, wires in feet if wires for cell in self.insole.cells
        ]

    @property
    def cell_names(self) -> list[str]:
        return [f"{side}_{cell}" for side, cell, _ in self.cells]

    @property
    def sides(self) -> list[Side]:
        return [side for side in SIDES if getattr(self, side)]

    def for_foot(self, side: Side) -> Self:
        """The wiring of its first foot, on a board for this foot alone."""
        if self.sides == [side]:
            return self
        feet = {"left": {}, "right": {}, side: getattr(self, self.sides[0])}
        name = self.name.removesuffix(f"-{self.sides[0]}")
        imu = {side: self.imu[self.sides[0]]} if self.sides[0] in self.imu else {}
        return self.model_copy(update={**feet, "imu": imu, "name": f"{name}-{side}"})

    @property
    def imu_buses(self) -> list[tuple[int, int]]:
        """The SDA and SCL pins of each."""
        return sorted({(wires.sda, wires.scl) for wires in self.imu.values()})

    def wiring(self) -> dict[str, Any]:
        """The profile as the firmware takes it."""
        chip, fore_shares = CHIPS[self.chip], self.insole.zone_weights[:, 1]
        cells = [
            {
                "side": SIDES.index(side),
                "fore_share_q8": round(256 * fore_shares[self.insole.cells.index(cell)]),
                **wire.model_dump(),
            }
            for side, cell, wire in self.cells
        ]
        readings_per_mv = _ESP32_READINGS_PER_MV if chip.is_esp32 else 0xFFFF / SUPPLY_MV
        lowest, highest, supply = (
            round(mv * readings_per_mv) for mv in (*chip.adc_range_mv, SUPPLY_MV)
        )
        circuit = json.dumps(
            [self.chip, self.cell_names, [(c["pin"], c["channel"]) for c in cells]]
        )
        return {
            "circuit": hashlib.sha256(circuit.encode()).hexdigest()[:8],  # what calibration needs
            "sides": [SIDES.index(side) for side in self.sides],
            "cells": cells,
            "scan_order": sorted(
                range(len(cells)), key=lambda at: _gray_rank(cells[at]["channel"])
            ),
            "rate_hz": self.rate_hz,
            "oversampling": self.oversampling,
            "esp32": chip.is_esp32,
            "lowest_reading": lowest,
            "highest_reading": highest,
            "supply_reading": supply,
            "select_pins": self.multiplexer.select_pins if self.multiplexer else [],
            "settle_us": self.multiplexer.settle_us if self.multiplexer else 0,
            "buzzer_pin": self.pins.buzzer,
            "switched_pins": [pin for pin in (self.pins.motor, self.pins.led) if pin is not None],
            "sync_led_pin": self.pins.sync_led,
            "trigger_pin": self.pins.trigger,
            "imus": [
                {
                    "side": SIDES.index(side),
                    "bus": chip.i2c_bus(wires.sda, wires.scl, self.imu_buses),
                    "sda": wires.sda,
                    "scl": wires.scl,
                    "address_pin_is_high": wires.address_pin == "high",
                }
                for side, wires in sorted(self.imu.items())
            ],
            "button_pin": self.pins.button,
        }

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        _check_cells(self)
        _check_pins(self, CHIPS[self.chip])
        _check_imus(self, CHIPS[self.chip])
        settle_us = self.multiplexer.settle_us if self.multiplexer else 0
        if len(self.cells) * settle_us * self.rate_hz > 250_000:
            raise ValueError("settling would take over a quarter of the time. Lower settle_us")
        return self


def load_profile(profile: Profile | str | Path) -> Profile:
    """Read a board profile.

    Args:
        profile: Its built-in name, which may end in -left or -right, or its TOML file. A `Profile`
            is returned as it is.

    Returns:
        The chip and its wiring, checked against the chip's pins.
    """
    if isinstance(profile, Profile):
        return profile
    if (name := str(profile).lower()) in BUILT_IN:
        with as_file(_FOLDER / f"{name}.toml") as path:
            return _read(path)
    for side in SIDES:
        if (whole := name.removesuffix(f"-{side}")) in BUILT_IN:
            return load_profile(whole).for_foot(side)
    if not Path(profile).is_file():
        raise SolekitError(
            f"There is no board profile '{profile}'. Give a TOML file, or one of: "
            f"{', '.join(BUILT_IN)}. With -left or -right, each is for that foot alone."
        )
    return _read(Path(profile))


def _read(path: Path) -> Profile:
    stored = read_toml(path, _ProfileFile)
    is_file = stored.layout.lower().endswith(".toml")
    insole = load_layout(path.parent / stored.layout if is_file else stored.layout)
    try:
        return Profile(**dict(stored), name=path.stem, insole=insole)
    except ValidationError as error:
        raise explain_invalid(error, path) from None


def _gray_rank(channel: int | None) -> int:
    """In this order, going from one multiplexer channel to the next changes one select pin."""
    return -1 if channel is None else channel ^ channel >> 1 ^ channel >> 2 ^ channel >> 3


def _check_cells(profile: Profile) -> None:
    wanted = profile.insole.cells
    if len(wanted) not in CELLS_PER_FOOT:
        raise ValueError(f"layout has {len(wanted)} cells, and a board samples 2 to 16 a foot")
    if len(json.dumps(profile.insole.to_json())) > _LONGEST_LAYOUT_BYTES:
        raise ValueError("layout is too long for the board to describe. Shorten its cells' names")
    if reason := profile.insole.why_no_zones:
        raise ValueError(reason)
    if not profile.sides:
        raise ValueError("it has no cells. Add a [left] table, a [right] one, or both")
    for side in profile.sides:
        if set(getattr(profile, side)) != set(wanted):
            raise ValueError(f"[{side}] must have the layout's cells: {', '.join(wanted)}")

    channels = 2 ** len(profile.multiplexer.select_pins) if profile.multiplexer else 0
    taken: dict[Wire, str] = {}
    for side, cell, wire in profile.cells:
        if wire.channel is not None and wire.channel >= channels:
            raise ValueError(f"{side}.{cell}: channel {wire.channel} needs more select_pins")
        for other, name in taken.items():
            direct = None in (wire.channel, other.channel)
            if other.pin == wire.pin and (direct or other.channel == wire.channel):
                raise ValueError(f"{side}.{cell} and {name} are on the same wire")
        taken[wire] = f"{side}.{cell}"


def _check_pins(profile: Profile, chip: Chip) -> None:
    analogue = {wire.pin: f"{side}.{cell}" for side, cell, wire in profile.cells}
    uses = [(key, pin) for pin, key in analogue.items()]
    uses += [(f"pins.{key}", pin) for key, pin in profile.pins if pin is not None]
    if profile.multiplexer:
        uses += [("multiplexer.select_pins", pin) for pin in profile.multiplexer.select_pins]
    uses += [("imu", pin) for bus in profile.imu_buses for pin in bus]

    taken: dict[int, str] = {}
    for key, pin in uses:
        problem = f"is also {taken[pin]}" if pin in taken else _unfit(chip, pin, pin in analogue)
        if problem:
            raise ValueError(f"{key}: pin {pin} {problem}")
        taken[pin] = key


def _check_imus(profile: Profile, chip: Chip) -> None:
    if spare := set(profile.imu) - set(profile.sides):
        raise ValueError(f"imu.{spare.pop()} is for a foot without cells, which time its steps")
    if len(set(profile.imu.values())) < len(profile.imu):
        raise ValueError('both IMUs have the same pins and address. Give one address_pin = "high"')
    buses = [chip.i2c_bus(*pins, profile.imu_buses) for pins in profile.imu_buses]
    if None in buses or len(set(buses)) < len(buses):
        raise ValueError(f"imu: {chip.i2c_rule}")


def _unfit(chip: Chip, pin: int, analogue: bool) -> str | None:
    if pin not in chip.pins:
        return f"does not exist on the {chip.name}"
    if analogue and pin not in chip.adc_pins:
        why = "is on ADC2, which the radio also uses" if pin in chip.adc2_pins else "has no ADC"
        return f"{why}. Use one of {sorted(chip.adc_pins - set(chip.reserved))}"
    if pin in chip.reserved:
        return f"{chip.reserved[pin]}. Use another"
    if not analogue and pin in chip.input_only_pins:
        return "can neither drive an output nor pull an input down. Use another"
    return None
