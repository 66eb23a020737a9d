"""Each cell's curve, from readings in a few still poses and the runner's weight.

In every pose the cells together carry the body's weight. Poses on one foot and on two put
different loads on each cell, which is what shows the bend of its curve.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy.optimize import least_squares

from solekit.board.profile import Profile
from solekit.board.settings import CellCalibration
from solekit.errors import SolekitError
from solekit.recordings import Side
from solekit_device.wearable.cells import RAIL_MARGIN, conductance

Stance = Literal["lifted", "flat", "heel", "forefoot"]

_USUAL_EXPONENT, _EXPONENT_SD = 0.875, 0.08
_LOG_SCALE_SD = 0.5  # between the cells of one insole
_WEIGHT_SD = 0.015  # sway and creep, as a share of the weight
_SHARED_WEIGHT_SD = 0.06  # where one foot of two is measured, and is taken to carry half
_BEARS_WEIGHT = 0.1  # of the body's, in some pose
_PRELOADED_N = 10
_MOST_HIDDEN_N = 50


@dataclass(frozen=True)
class Pose:
    left: Stance
    right: Stance
    instruction: str

    def of(self, side: Side) -> Stance:
        return self.left if side == "left" else self.right


POSES = (
    Pose("flat", "flat", "Stand still on both feet"),
    Pose("heel", "heel", "Stand on both heels, with the forefeet off the floor"),
    Pose("forefoot", "forefoot", "Stand on both forefeet, with the heels off the floor"),
    Pose("heel", "forefoot", "Stand on the left heel and the right forefoot"),
    Pose("flat", "lifted", "Stand on the left foot, with the right in the air"),
    Pose("heel", "lifted", "Stand on the left heel alone"),
    Pose("forefoot", "lifted", "Stand on the left forefoot alone"),
    Pose("lifted", "flat", "Stand on the right foot, with the left in the air"),
    Pose("lifted", "heel", "Stand on the right heel alone"),
    Pose("lifted", "forefoot", "Stand on the right forefoot alone"),
)


def poses_for(profile: Profile) -> list[Pose]:
    """A board for one foot needs that foot lifted only once."""
    if len(profile.sides) == 2:
        return list(POSES)
    lifted = [pose for pose in POSES if pose.of(profile.sides[0]) == "lifted"]
    return [pose for pose in POSES if pose not in (*lifted[1:], POSES[3])]


def fit_cells(
    profile: Profile, readings: Mapping[Pose, np.ndarray], weight_n: float
) -> list[CellCalibration]:
    """`readings` holds samples x cells for each pose. Raises `SolekitError` on a wiring fault."""
    poses, wiring = list(readings), profile.wiring()
    level = np.array([np.median(readings[pose], axis=0) for pose in poses])
    stances = np.array([[pose.of(side) for side, _, _ in profile.cells] for pose in poses])
    rising = _orientations(profile, level, stances)
    to_conductance = partial(np.vectorize(conductance), supply=wiring["supply_reading"])
    relative = to_conductance(level, rising)
    at_rest = np.average(relative, axis=0, weights=stances == "lifted")
    _check_wiring(profile, level, relative - at_rest, stances)

    # The share of the weight that the measured feet carry in each pose, and how sure that is.
    standing = np.array(
        [[pose.of(side) != "lifted" for side in ("left", "right")] for pose in poses]
    )
    measured = standing & np.isin(["left", "right"], profile.sides)
    share = measured.sum(axis=1) / standing.sum(axis=1)
    share_sd = np.where(share == 0.5, _SHARED_WEIGHT_SD, _WEIGHT_SD)

    def forces(parameters: np.ndarray) -> np.ndarray:
        log_scale, exponent = parameters.reshape(2, -1)
        return np.exp(log_scale) * (relative ** (1 / exponent) - at_rest ** (1 / exponent))

    def misfit(parameters: np.ndarray, slack: float) -> np.ndarray:
        log_scale, exponent = parameters.reshape(2, -1)
        return np.concatenate(
            [
                (forces(parameters).sum(axis=1) - share) / (slack * share_sd),
                (log_scale - log_scale.mean()) / _LOG_SCALE_SD,
                (exponent - _USUAL_EXPONENT) / _EXPONENT_SD,
            ]
        )

    count = len(profile.cells)
    start = np.repeat([-np.log((relative - at_rest).sum(axis=1).max()), _USUAL_EXPONENT], count)
    bounds = np.repeat([[-np.inf, 0.5], [np.inf, 1.3]], count, axis=1)
    fitted, slack = start, 4.0
    # Small sensors catch a share of the load that varies with the pose. The poses then disagree,
    # and must count for less, or the exponents would bend to explain them.
    for _ in range(3):
        fitted = least_squares(misfit, fitted, bounds=bounds, args=(slack,)).x
        slack = max(1.0, 2 * float(np.sqrt(np.mean(misfit(fitted, 1)[: len(poses)] ** 2))))

    scale_n, exponent = weight_n * np.exp(fitted[:count]), fitted[count:]
    preload_n = scale_n * at_rest ** (1 / exponent)
    # An ADC does not reach the rails, so some of each cell's range is hidden from it.
    rail = np.where(rising, wiring["lowest_reading"], wiring["highest_reading"])
    hidden_n = scale_n * to_conductance(rail, rising) ** (1 / exponent)
    if (blind := (hidden_n > _MOST_HIDDEN_N) & (preload_n < 1.1 * hidden_n)).any():
        raise SolekitError(
            f"This chip's ADC cannot see the first {hidden_n[blind].max():.0f} N on "
            f"{', '.join(np.array(profile.cell_names)[blind])}. Wire the sensor from 3.3 V to the "
            "pin, and the resistor from there to ground; if it is so already, fit a larger one."
        )
    return [
        CellCalibration(
            rising=bool(rising[cell]),
            scale_n=round(scale_n[cell], 2),
            exponent=round(exponent[cell], 4),
            preload_n=round(preload_n[cell], 2),
            preloaded=bool(preload_n[cell] > hidden_n[cell] + _PRELOADED_N),
            bears_weight=bool(forces(fitted)[:, cell].max() > _BEARS_WEIGHT),
        )
        for cell in range(count)
    ]


def _orientations(profile: Profile, level: np.ndarray, stances: np.ndarray) -> np.ndarray:
    """Whether each reading rises with the force. It rests at one end of its range."""
    at_rest = np.average(level, axis=0, weights=stances == "lifted")
    span = np.ptp(level, axis=0)
    lifted_span = np.ptp(np.where(stances == "lifted", level, at_rest), axis=0)
    for cell, (side, _, _) in enumerate(profile.cells):
        if span[cell] > 2 * RAIL_MARGIN and lifted_span[cell] > span[cell] / 2:
            raise SolekitError(
                f"{profile.cell_names[cell]} is loaded while the {side} foot is in the air. "
                "Left and right are swapped: change the wires, the profile or a pair's boards "
                "over, and calibrate again."
            )
    rises = level.max(axis=0) - at_rest > at_rest - level.min(axis=0)
    rests_low = at_rest < profile.wiring()["supply_reading"] / 2  # all that an unloaded cell shows
    return np.where(span > 2 * RAIL_MARGIN, rises, rests_low)


def _check_wiring(
    profile: Profile, level: np.ndarray, load: np.ndarray, stances: np.ndarray
) -> None:
    wiring, names = profile.wiring(), np.array(profile.cell_names)
    fore_share = np.array([cell["fore_share_q8"] / 256 for cell in wiring["cells"]])
    in_a_zone = np.isin(fore_share, (0, 1))  # a high arch may leave a midfoot cell unloaded
    responds = np.ptp(level, axis=0) > 2 * RAIL_MARGIN
    if (dead := in_a_zone & ~responds).any():
        raise SolekitError(
            f"No response from {', '.join(names[dead])}: a wire is cut or shorted, or the sensor "
            "is not under the foot. `solekit doctor` shows each cell."
        )

    loaded = np.take_along_axis(level, load.argmax(axis=0)[None], axis=0)[0]
    room = np.minimum(loaded - wiring["lowest_reading"], wiring["highest_reading"] - loaded)
    if (saturated := responds & (room < RAIL_MARGIN)).any():
        raise SolekitError(
            f"{', '.join(names[saturated])} saturates under the runner's weight, and running is "
            "three times that. Fit a smaller resistor in the divider."
        )

    on_heel, on_forefoot = (
        np.where(stances == stance, load, 0).max(axis=0) for stance in ("heel", "forefoot")
    )
    if (swapped := in_a_zone & ((on_forefoot > on_heel) != (fore_share == 1))).any():
        raise SolekitError(
            f"Heel and forefoot are swapped at {', '.join(names[swapped])}. "
            "Change the wires or the profile, and calibrate again."
        )
