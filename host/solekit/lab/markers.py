"""Finding the feet among a lab's markers, and which way is up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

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

Names = str | Sequence[str] | None  # a list, or names with commas
MarkerNames = Mapping[Side, Names]

_CLUSTER_REACH_MM = 250  # from the heel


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
    heel, *forefoot = (marker_named(markers, name) for name in _listed(names))
    if not forefoot:
        raise SolekitError(f"`{side}` needs a heel marker and a forefoot marker, or two.")
    return FootMarkers(heel, tuple(forefoot))


def find_heels(markers: MarkerRecording, given: MarkerNames | None = None) -> dict[Side, Floats]:
    """The path of each heel, or of some marker of that shoe's cluster. No forefoot is needed."""
    paths_mm: dict[Side, Floats] = {}
    for side in SIDES:
        names = _listed((given or {}).get(side)) or [_usual_heel(markers, side)]
        if name := names[0] or next(iter(usual_cluster(markers, side, heel=None)), None):
            paths_mm[side] = markers.positions_mm[marker_named(markers, name)]
    if not paths_mm:
        raise SolekitError(
            f"{markers.name}: no heel or shoe has a marker under a usual name.",
            "Name one for each foot, as in `left=LHEE`. The markers are "
            f"{listed(markers.positions_mm, most=80)}.",
        )
    return paths_mm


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


def usual_cluster(markers: MarkerRecording, side: Side, *, heel: str | None) -> list[str]:
    """Markers named like `L.Shoe1` or `left_foot_a`. The heel's stands in for a missing third."""
    stem, word = "(shoe|foot|cluster|heel)", f"({side}|{side[0]})"
    pattern = rf"(.*:)?({word}[\W_]*{stem}.*|{stem}.*[\W_]{word})"
    paths_mm = markers.positions_mm
    found = [name for name in paths_mm if name != heel and re.fullmatch(pattern, name, re.I)]
    if heel is None:
        return found
    apart_mm = {name: np.linalg.norm(paths_mm[name] - paths_mm[heel], axis=1) for name in found}
    found = [name for name in found if (apart_mm[name] < _CLUSTER_REACH_MM).any()]
    return found if len(found) >= 3 else [*found, heel] if len(found) == 2 else []


def _usual_foot(markers: MarkerRecording, side: Side) -> FootMarkers | None:
    heel = _usual_heel(markers, side)
    for stems in FOREFEET:
        forefoot = tuple(filter(None, (_usual(markers, side, stem) for stem in stems)))
        if heel and len(forefoot) == len(stems):
            return FootMarkers(heel, forefoot)
    return None


def _usual_heel(markers: MarkerRecording, side: Side) -> str | None:
    return next(filter(None, (_usual(markers, side, stem) for stem in HEELS)), None)


def _usual(markers: MarkerRecording, side: Side, stem: str) -> str | None:
    spellings = {form for word in (side, side[0]) for form in (word + stem, stem + word)}
    found = [name for name in markers.positions_mm if _bare(name) in spellings]
    if found[1:]:
        raise SolekitError(
            f"{markers.name}: {listed(found)} could each be the {side} foot's.",
            f"Name its markers in full with `{side}`.",
        )
    return next(iter(found), None)


def _listed(names: Names) -> Sequence[str]:
    return names.split(",") if isinstance(names, str) else names or ()


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(":")[2]).lower()
