"""What is wrong with a board's IMUs, from the status that it gives of them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from solekit.errors import SolekitError
from solekit.recordings import SIDES

if TYPE_CHECKING:  # it is slow to import, and `doctor` does without
    from solekit.board.calibration_fit import Pose

Status = Sequence[Mapping[str, Any]]

_RATES_HZ = (95, 120)
_PLAUSIBLE_G = (0.8, 1.2)
_CLEARLY_TIPPED_DEG = 6


def describe_imu(imu: Mapping[str, Any]) -> str:
    name = f"{SIDES[imu['side']]} IMU"
    if not imu["chip"]:
        return f"{name:<20} does not answer"
    gravity = f", {np.linalg.norm(imu['acc_g']):.2f} g" if imu["acc_g"] else ""
    return f"{name:<20} {imu['chip']} at {imu['rate_hz']:.0f} Hz{gravity}"


def imu_problems(imus: Status) -> list[str]:
    problems = []
    for imu in imus:
        name = f"The {SIDES[imu['side']]} IMU"
        if not imu["chip"]:
            problems.append(f"{name} does not answer. Check its wires, and its address_pin.")
        elif imu["failures"]:
            problems.append(f"{name} dropped out. Check its wires, and shorten them.")
        elif not _RATES_HZ[0] < imu["rate_hz"] < _RATES_HZ[1]:
            problems.append(f"{name} samples at {imu['rate_hz']:.0f} Hz. It may be another chip.")
    return problems


def check_poses(by_pose: Mapping["Pose", Status]) -> None:
    """Refuse IMUs that are absent, on the wrong feet, or not on a shoe. The first pose is flat."""
    flat = next(iter(by_pose.values()))
    for at, imu in enumerate(flat):
        side = SIDES[imu["side"]]
        acc_g = {pose: imus[at]["acc_g"] for pose, imus in by_pose.items() if imus[at]["acc_g"]}
        if not imu["acc_g"] or len(acc_g) < len(by_pose) - 1:
            raise SolekitError(
                f"The {side} IMU does not answer.",
                "`solekit doctor` shows it. To do without, flash a profile that has no [imu].",
            )
        if not _PLAUSIBLE_G[0] < (gravity_g := np.linalg.norm(imu["acc_g"])) < _PLAUSIBLE_G[1]:
            raise SolekitError(f"The {side} IMU reads {gravity_g:.2f} g at rest.", "Replace it.")

        # On one leg, the foot that stands flat is as it was, and on its heel or forefoot it tips.
        other = SIDES[1 - imu["side"]]
        tipped_deg = {
            pose.of(side): _angle_deg(acc, imu["acc_g"])
            for pose, acc in acc_g.items()
            if pose.of(other) == "lifted"
        }
        on_an_end_deg = max(tipped_deg.get("heel", 0), tipped_deg.get("forefoot", 0))
        if tipped_deg.get("flat", 0) > max(_CLEARLY_TIPPED_DEG, on_an_end_deg / 2):
            raise SolekitError(
                f"The {side} IMU is tipped while the {side} foot stands flat.",
                "Left and right are swapped, or it is loose. Mend that, and calibrate again.",
            )


def _angle_deg(a: Sequence[float], b: Sequence[float]) -> float:
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), np.dot(a, b))))
