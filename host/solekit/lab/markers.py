"""Finding the feet among a lab's markers, and which way is up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.recordings import SIDES, MarkerRecording, Side

# The usual names without side or punctuation, the most fitting first: those of Fukuchi et al.,
# Plug-in Gait, the IOR and CAST sets, and OpenSim's examples.
HEELS = ("heelbottom", "heel", "hee", "cal", "calc", "calcaneus", "fcc", "ca")
FOREFEET = (
    *(("mt1", "mt5"), ("mth1", "mth5"), ("fm1", "fm5"), ("met1", "met5"), ("meta1", "meta5")),
    *(("1mt", "5mt"), ("fmh", "vmh"), ("fm", "vm"), ("toemed", "toelat"), ("mt1", "mt2")),
    *(("mt2",), ("fm2",), ("smh",), ("toe",), ("toetip",)),
)

Names = str | Sequence[str] | None  # a list, or names with commas
MarkerNames = Mapping[Side, Names]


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


def named_as_in(trial: MarkerRecording, standing: MarkerRecording) -> MarkerRecording:
    """The markers that a standing trial shows, each under its name in `trial` if it has one."""
    in_trial = {_bare(name): name for name in trial.positions_mm}
    seen = {name: xyz for name, xyz in standing.positions_mm.items() if not np.isnan(xyz).all()}
    names = (n if n in trial.positions_mm else in_trial.get(_bare(n), n) for n in seen)
    return replace(standing, positions_mm=dict(zip(names, seen.values(), strict=True)))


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
