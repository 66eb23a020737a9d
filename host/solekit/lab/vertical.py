"""Which way is up in a lab's axes."""

from collections.abc import Mapping

import numpy as np

from solekit.errors import SolekitError
from solekit.lab.markers import FootMarkers
from solekit.recordings import Floats, MarkerRecording, Side

AXES = {
    f"{sign}{name}": direction * np.eye(3)[index]
    for index, name in enumerate("xyz")
    for sign, direction in (("", 1), ("-", -1))
}

_BODY_MM = 300  # from the feet: a marker that is surely above them
_STEP_HEIGHT_MM = 80  # a heel rises higher than this in any step


def find_up(
    markers: MarkerRecording,
    feet: Mapping[Side, FootMarkers],
    up: str | None = None,
    standing: MarkerRecording | None = None,
) -> Floats:
    """The lab's vertical: from the feet's steps, or else as named, or else from how they stand.

    Steps leave no doubt, so a name that they contradict is refused.
    """
    named = axis_named(up) if up else None
    soles_mm = [_whole(markers, foot.names) for foot in feet.values()]
    stepping = {name for sole_mm in soles_mm if len(sole_mm) and (name := _up_in_steps(sole_mm))}
    if len(stepping) == 1:
        shown = stepping.pop()
        if named is not None and named @ AXES[shown] < 1:
            raise SolekitError(
                f"The steps in {markers.name} show that {shown} is up, not {up}.", "Leave out `up`."
            )
        return AXES[shown]
    return _up_in_standing(standing or markers, feet) if named is None else named


def axis_named(up: str) -> Floats:
    if (axis := AXES.get(up.strip().lower().removeprefix("+"))) is None:
        raise SolekitError(f"'{up}' is no axis.", f"Give `up` as one of {', '.join(AXES)}.")
    return axis


def flattest_axis(points_mm: Floats) -> int | None:
    """The axis along which frames x points x 3 typically spread least, if one clearly does."""
    spread_mm = np.median(np.ptp(points_mm, axis=1), axis=0)
    least, next_least, _ = np.argsort(spread_mm)
    clear = points_mm.shape[1] >= 3 and spread_mm[next_least] > 1.3 * spread_mm[least]
    return int(least) if clear else None


def _up_in_steps(sole_mm: Floats) -> str | None:
    """A foot rests flat on the floor, and its heel leaves that level in one direction only."""
    resting_mm = _at_rest(sole_mm)
    if sole_mm.shape[1] >= 3:
        axis = flattest_axis(resting_mm)
    else:  # a line shows no plane, but it tips about a level axis
        line_mm, rest_mm = (np.abs(mm[:, 1] - mm[:, 0]) for mm in (sole_mm, resting_mm))
        tipping_mm = np.quantile(line_mm, 0.9, axis=0) - 2 * np.median(rest_mm, axis=0)
        axis = int(tipping_mm.argmax()) if tipping_mm.max() > _STEP_HEIGHT_MM / 2 else None
    if axis is None:
        return None
    heights_mm = sole_mm[:, :, axis].mean(axis=1) - np.median(resting_mm[:, :, axis].mean(axis=1))
    below_mm, above_mm = np.abs(np.quantile(heights_mm, [0.02, 0.98]))
    if max(below_mm, above_mm) < max(_STEP_HEIGHT_MM, 4 * min(below_mm, above_mm)):
        return None
    return "-" * bool(below_mm > above_mm) + "xyz"[axis]


def _up_in_standing(markers: MarkerRecording, feet: Mapping[Side, FootMarkers]) -> Floats:
    seen = {n: xyz for n, xyz in markers.positions_mm.items() if not np.isnan(xyz).all()}
    of_feet = [name for foot in feet.values() for name in foot.names if name in seen]
    if not of_feet:
        raise SolekitError(f"{markers.name} never shows the feet's markers.", "Check the export.")
    between_mm = np.mean([seen[name] for name in of_feet], axis=0)
    offsets_mm = (xyz - between_mm for xyz in seen.values())
    places_mm = [np.nanmedian(mm, axis=0) for mm in offsets_mm if not np.isnan(mm).all()]
    body_mm = [mm for mm in places_mm if np.linalg.norm(mm) > _BODY_MM]
    if len(body_mm) >= 4 and np.abs(middle_mm := np.median(body_mm, axis=0)).max() > _BODY_MM:
        return np.sign(middle_mm) * np.eye(3)[np.abs(middle_mm).argmax()]

    sole = next((f.names for f in feet.values() if len(seen.keys() & f.names) == 3), of_feet)
    sole_mm = _whole(markers, tuple(sole))
    if not len(sole_mm) or (axis := flattest_axis(_at_rest(sole_mm))) is None:
        raise SolekitError(f"{markers.name} does not show which way is up.", "Give `up`.")
    # The lab's origin is on the floor, and the shoes are above it.
    return np.copysign(np.eye(3)[axis], np.median(sole_mm[:, 0, axis]))


def _whole(markers: MarkerRecording, names: tuple[str, ...]) -> Floats:
    """Frames x markers x 3, of those that are ever seen, in the frames that show them all."""
    paths_mm = [markers.positions_mm[name] for name in names]
    seen_mm = [path_mm for path_mm in paths_mm if not np.isnan(path_mm).all()]
    points_mm = np.stack(seen_mm if seen_mm[1:] else paths_mm, axis=1)
    return points_mm[np.isfinite(points_mm).all(axis=(1, 2))]


def _at_rest(sole_mm: Floats) -> Floats:
    """The fifth of the frames in which a foot turns least."""
    shape_mm = sole_mm - sole_mm[:, :1]
    turning_mm = np.abs(np.roll(shape_mm, 2, axis=0) - np.roll(shape_mm, -2, axis=0)).sum((1, 2))
    return sole_mm[turning_mm <= np.quantile(turning_mm, 0.2)]
