"""Finding the feet among a lab's markers, and which way is up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.recordings import SIDES, Floats, MarkerRecording, Side

# The usual names without side or punctuation, the most fitting first: those of Fukuchi et al.,
# Plug-in Gait, the IOR and CAST sets, and OpenSim's examples.
HEELS = ("heelbottom", "heel", "hee", "cal", "calc", "calcaneus", "fcc", "ca")
FOREFEET = (
    *(("mt1", "mt5"), ("mth1", "mth5"), ("fm1", "fm5"), ("met1", "met5"), ("meta1", "meta5")),
    *(("1mt", "5mt"), ("fmh", "vmh"), ("fm", "vm"), ("toemed", "toelat"), ("mt1", "mt2")),
    *(("mt2",), ("fm2",), ("smh",), ("toe",), ("toetip",)),
)
AXES = {
    f"{sign}{name}": direction * np.eye(3)[index]
    for index, name in enumerate("xyz")
    for sign, direction in (("", 1), ("-", -1))
}

Names = str | Sequence[str] | None  # a list, or names with commas
MarkerNames = Mapping[Side, Names]

_BODY_MM = 300  # from the feet: a marker that is surely above them


@dataclass(frozen=True)
class FootMarkers:
    """The line of a foot runs from `heel` to the midpoint of `forefoot`."""

    heel: str
    forefoot: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (self.heel, *self.forefoot)


def find_feet(
    markers: MarkerRecording, given: MarkerNames | None = None
) -> dict[Side, FootMarkers]:
    """Each foot's markers: those `given` (the heel first), or else those with the usual names."""
    feet: dict[Side, FootMarkers] = {
        side: foot for side in SIDES if (foot := find_foot(markers, side, (given or {}).get(side)))
    }
    if not feet:
        raise SolekitError(
            f"{markers.name}: no foot has a heel and a forefoot marker under a usual name.",
            "Name them, heel first, as in `left=LHEE,LMT1,LMT5`. The markers are "
            f"{listed(markers.positions_mm, most=80)}.",
        )
    return feet


def find_foot(markers: MarkerRecording, side: Side, names: Names) -> FootMarkers | None:
    if not names:
        return _usual_foot(markers, side)
    names = names.split(",") if isinstance(names, str) else names
    heel, *forefoot = (marker_named(markers, name) for name in names)
    if not forefoot:
        raise SolekitError(f"`{side}` needs a heel marker and a forefoot marker, or two.")
    return FootMarkers(heel, tuple(forefoot))


def marker_named(markers: MarkerRecording, name: str) -> str:
    """The recording's own spelling of a marker, whatever its case, punctuation and subject."""
    if name in markers.positions_mm:
        return name
    found = [known for known in markers.positions_mm if _bare(known) == _bare(name)]
    if len(found) != 1:
        options = listed(found or markers.positions_mm, most=80)
        problem = "several markers match" if found else "there is no marker"
        raise SolekitError(f"{markers.name}: {problem} '{name}'.", f"Give one of {options}.")
    return found[0]


def standing_pose(standing: MarkerRecording, trial: MarkerRecording) -> dict[str, Floats]:
    """Where each marker is in the standing trial, under its name in `trial` if it has one."""
    in_trial = {_bare(name): name for name in trial.positions_mm}
    seen = {name: xyz for name, xyz in standing.positions_mm.items() if not np.isnan(xyz).all()}
    names = (n if n in trial.positions_mm else in_trial.get(_bare(n), n) for n in seen)
    return dict(zip(names, (np.nanmedian(xyz, 0) for xyz in seen.values()), strict=True))


def find_up(
    markers: MarkerRecording, feet: Mapping[Side, FootMarkers], up: str | None = None
) -> Floats:
    """The lab's vertical: as named, or from where the body is, or from how the feet lie at rest."""
    if up:
        if (axis := AXES.get(up.lower().removeprefix("+"))) is None:
            raise SolekitError(f"'{up}' is no axis.", f"Give `up` as one of {', '.join(AXES)}.")
        return axis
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
    points_mm = np.stack([seen[name] for name in sole], axis=1)
    points_mm = points_mm[np.isfinite(points_mm).all(axis=(1, 2))]
    if len(sole) >= 3 and len(points_mm):
        turning = np.abs(np.diff(points_mm - points_mm[:, :1], axis=0, prepend=0)).sum(axis=(1, 2))
        resting_mm = points_mm[turning <= np.quantile(turning, 0.2)]
        spread_mm = np.median(np.ptp(resting_mm, axis=1), axis=0)
        flattest, next_flattest, _ = np.argsort(spread_mm)
        if spread_mm[next_flattest] > 1.3 * spread_mm[flattest]:
            # The lab's origin is on the floor, and the shoes are above it.
            return np.copysign(np.eye(3)[flattest], np.median(points_mm[:, 0, flattest]))
    raise SolekitError(f"{markers.name}: its markers do not show which way is up.", "Give `up`.")


def _usual_foot(markers: MarkerRecording, side: Side) -> FootMarkers | None:
    def find(stem: str) -> str | None:
        spellings = {form for word in (side, side[0]) for form in (word + stem, stem + word)}
        found = [name for name in markers.positions_mm if _bare(name) in spellings]
        if found[1:]:
            raise SolekitError(
                f"{markers.name}: {listed(found)} could each be the {side} foot's.",
                f"Name its markers in full with `{side}`.",
            )
        return next(iter(found), None)

    heel = next(filter(None, map(find, HEELS)), None)
    for stems in FOREFEET:
        forefoot = tuple(filter(None, map(find, stems)))
        if heel and len(forefoot) == len(stems):
            return FootMarkers(heel, forefoot)
    return None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(":")[2]).lower()
