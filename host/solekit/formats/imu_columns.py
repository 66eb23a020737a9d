"""An IMU among a table's columns, such as `left_acc_x_g` or `Left Gyro Z (rad/s)`."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from solekit.files.names import listed, plain_name
from solekit.recordings import SIDE_WORDS, SIDES, Floats, Imu, Side

ACC, GYRO = "acc", "gyro"
OUR_UNITS = {ACC: "g", GYRO: "dps"}
STANDARD_GRAVITY_M_S2 = 9.80665

_M_S2, _RAD_S = 1 / STANDARD_GRAVITY_M_S2, math.degrees(1)
# Units are spelt without their punctuation, and give g or degrees a second.
_FACTORS = {
    ACC: {"g": 1.0, "gs": 1.0, "mg": 0.001, "millig": 0.001}
    | dict.fromkeys(["ms2", "mss", "mps2", "mpss", "mpers2", "msec2"], _M_S2),
    GYRO: dict.fromkeys(["dps", "degs", "degsec", "degps", "degpers", "degreess", "deg"], 1.0)
    | dict.fromkeys(["rads", "radsec", "radps", "radpers", "radianss", "rad"], _RAD_S)
    | {"mdps": 0.001},
}
_KINDS = {
    ACC: "a|acc|accl|accel|acceleration|accelerometer",
    GYRO: "g|w|gyr|gyro|gyroscope|omega|angvel|angular|angularvelocity|angularrate",
}
_FILLER_WORDS = {"imu", "foot", "shoe", "insole", "sensor", "in"}
_COUNTS = "raw|lsb|counts?|adc"

# What a column without a unit may be in, with the sizes that only that unit gives.
_AT_REST = {"g": (0.7, 5.0, 1.0), "m/s2": (7.0, 50.0, _M_S2)}
_IN_A_SWING = {"rad/s": (2.0, 35.0, _RAD_S), "degrees a second": (115.0, 2000.0, 1.0)}
_JOLT_G = 0.5  # off gravity, which a foot only is while it moves


@dataclass(frozen=True)
class ImuColumn:
    name: str
    side: Side | None
    kind: str
    axis: str
    factor: float | None
    """To our unit. None if the name gives no unit."""


def imu_columns(names: Iterable[str], feet: Collection[Side]) -> list[ImuColumn]:
    """Those that name an IMU's axis. Beside only one foot, they need not name its side.

    An accelerometer without a gyroscope is no IMU.
    """
    lone_side = next(iter(feet)) if len(feet) == 1 else None
    found = [column for name in names if (column := _parsed(name, lone_side))]
    return found if any(column.kind == GYRO for column in found) else []


def read_imu(
    time_s: Floats, table: Mapping[str, Floats], feet: Collection[Side]
) -> tuple[dict[Side, Imu], list[str]]:
    """Each foot's IMU, and notes on units that were inferred and on columns that cannot be used."""
    found, imu, notes = imu_columns(table, feet), {}, []
    if sideless := [column.name for column in found if column.side is None]:
        notes.append(
            f"The IMU's columns ({listed(sideless, most=2)}) name no foot, and are not used. "
            "Name them as left_acc_x_g and left_gyro_x_dps are, with `columns`."
        )
    for side in SIDES:
        if own := [column for column in found if column.side == side]:
            sensor, note = _sensor(side, time_s, table, own)
            imu |= {side: sensor} if sensor else {}
            notes += [note] if note else []
    return imu, notes


def timed_imu(time_s: Floats, readings: Floats) -> Imu | None:
    """From frames x 6, without lost samples and rows that repeat a time. None if none is left."""
    whole = ~np.isnan(time_s + readings @ np.ones(6)) & readings.any(
        axis=1
    )  # a silent chip gives 0
    time_s, readings = time_s[whole], readings[whole]
    new = np.diff(np.maximum.accumulate(time_s), prepend=-np.inf) > 0
    return Imu(time_s[new], readings[new, :3], readings[new, 3:]) if new.sum() > 1 else None


def _words(text: str) -> list[str]:
    spelt = re.sub(r"[°º]", " deg ", text).replace("²", "2")
    return plain_name(spelt.replace("s^-2", "s2").replace("s^-1", "s")).split("_")


def _parsed(name: str, lone_side: Side | None) -> ImuColumn | None:
    words = [word for word in _words(name) if word not in _FILLER_WORDS]
    named = next((word for word in words if word in SIDE_WORDS), None)
    side = SIDE_WORDS[named] if named else lone_side
    text = "".join(word for word in words if word not in SIDE_WORDS)
    for kind, spellings in _KINDS.items():
        units = "|".join([*_FACTORS[kind], _COUNTS])
        axis = f"(?:(?:{spellings})([xyz])|([xyz])(?:{spellings}))"
        if found := re.fullmatch(f"{axis}({units})?", text):
            return ImuColumn(name, side, kind, found[1] or found[2], _FACTORS[kind].get(found[3]))
    return None


def _sensor(
    side: Side, time_s: Floats, table: Mapping[str, Floats], own: list[ImuColumn]
) -> tuple[Imu | None, str]:
    # A column with a unit wins over its twin in raw counts.
    by_axis = {(c.kind, c.axis): c for c in sorted(own, key=lambda c: c.factor is not None)}
    axes = [(kind, axis) for kind in OUR_UNITS for axis in "xyz"]
    if missing := [f"{side}_{k}_{a}_{OUR_UNITS[k]}" for k, a in axes if (k, a) not in by_axis]:
        return None, f"The {side} IMU lacks {listed(missing)}, and is not used."
    columns = [by_axis[axis] for axis in axes]
    imu = timed_imu(time_s, np.column_stack([table[c.name] * (c.factor or 1) for c in columns]))
    if imu is None:
        return None, f"The {side} IMU is not used: in every row, it reads only 0 or lacks a value."
    if all(column.factor for column in columns):
        return imu, ""
    return _in_inferred_units(side, imu, columns)


def _in_inferred_units(side: Side, imu: Imu, columns: list[ImuColumn]) -> tuple[Imu | None, str]:
    """Gravity shows an accelerometer's unit. The usual two of a gyroscope lie 57 times apart."""
    unnamed = listed((column.name for column in columns if not column.factor), most=6)
    unclear = (
        f"The {side} IMU is not used, as the unit of {unnamed} is unclear. With `columns`, end "
        "each name in _g, _mg or _m_s2, or in _dps or _rad_s. Raw counts must be converted first."
    )
    acc, gyro, taken = imu.acc_g, imu.gyro_dps, []
    for first, sizes in ((0, _AT_REST), (3, _IN_A_SWING)):
        named = [column.factor is not None for column in columns[first : first + 3]]
        if all(named):
            continue
        size = _in_a_swing(acc, gyro) if first else resting_size(acc, gyro)
        unit = next((unit for unit, (low, high, _) in sizes.items() if low < size < high), None)
        if any(named) or unit is None:
            return None, unclear
        acc, gyro = (acc, gyro * sizes[unit][2]) if first else (acc * sizes[unit][2], gyro)
        taken.append(unit)
    return Imu(imu.time_s, acc, gyro), (
        f"{unnamed} name no unit. By their size, they are taken to be in {' and '.join(taken)}."
    )


def resting_size(acc: Floats, gyro: Floats) -> float:
    """Of the acceleration while the sensor turns least, which is about gravity's."""
    turning = np.linalg.norm(gyro, axis=1)
    return float(np.median(np.linalg.norm(acc[turning <= np.quantile(turning, 0.1)], axis=1)))


def _in_a_swing(acc_g: Floats, gyro: Floats) -> float:
    """How fast the sensor turns while the foot moves. 0 if it hardly ever does."""
    moving = np.abs(np.linalg.norm(acc_g, axis=1) - 1) > _JOLT_G
    return float(np.quantile(np.linalg.norm(gyro[moving], axis=1), 0.9)) if moving.sum() > 20 else 0
