"""Finding each shoe among a lab's markers, and following it through a trial."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.lab.manifest import ShoeMarkers
from solekit.lab.markers import FootMarkers, find_foot, marker_named, usual_cluster
from solekit.lab.shoe_frame import SWAPPED, ShoeGeometry, ShoePoses, measure_shoe, z_up
from solekit.lab.vertical import find_up
from solekit.recordings import Floats, MarkerRecording, Side
from solekit.signals import sampled_at

_ROUNDING_S = 0.001  # of the times in text files


def measure_shoes(
    standing: MarkerRecording, named: Mapping[Side, ShoeMarkers], *, up_axis: int, floor_mm: float
) -> dict[Side, ShoeGeometry]:
    """The shoe of each side in `named`. Names that are not given there must be usual ones."""
    positions_mm = {name: z_up(path, up_axis) for name, path in standing.positions_mm.items()}
    shoes: dict[Side, ShoeGeometry] = {}
    for side, names in named.items():
        foot = find_foot(standing, side, names.landmarks)
        if foot is None or len(foot.names) != 3:
            raise SolekitError(
                f"{standing.name} does not show the {side} heel, MT1 and MT5 by their usual names.",
                f"Give a static trial, or name them under [markers.{side}] in lab.toml. The "
                f"markers are {listed(standing.positions_mm, most=60)}.",
            )
        cluster = [marker_named(standing, name) for name in names.cluster or ()]
        cluster = cluster or usual_cluster(standing, side, heel=foot.heel)
        shoes[side] = measure_shoe(
            side, positions_mm, landmarks=foot.names, cluster=cluster, floor_mm=floor_mm
        )
    return shoes


def follow(
    shoe: ShoeGeometry, markers: MarkerRecording, time_s: Floats, *, up_axis: int
) -> ShoePoses:
    """A shoe at `time_s` on the markers' clock, with Z up."""
    nearest_s = time_s.clip(markers.time_s[0], markers.time_s[-1])
    time_s = np.where(np.abs(nearest_s - time_s) < _ROUNDING_S, nearest_s, time_s)
    paths_mm = shoe_paths(shoe, markers)
    return shoe.poses(
        {name: z_up(sampled_at(time_s, markers.time_s, p), up_axis) for name, p in paths_mm.items()}
    )


def with_shoes_completed(
    markers: MarkerRecording, shoes: Iterable[ShoeGeometry]
) -> MarkerRecording:
    """A trial's markers, with those of the shoes rebuilt where they are hidden or taken off."""
    positions_mm = dict(markers.positions_mm)
    for shoe in shoes:
        paths_mm = shoe_paths(shoe, markers)
        for name, path_mm in shoe.completed(paths_mm).items():
            positions_mm[marker_named(markers, name) if name in paths_mm else name] = path_mm
    return replace(markers, positions_mm=positions_mm)


def up_axis_of(shoe: ShoeGeometry, markers: MarkerRecording) -> int:
    """The lab's vertical, as a shoe shows it."""
    paths_mm = shoe.completed(shoe_paths(shoe, markers))
    heel, *forefoot = shoe.landmarks_mm
    foot = FootMarkers(heel, tuple(forefoot))
    axis = int(np.abs(find_up(replace(markers, positions_mm=paths_mm), {shoe.side: foot})).argmax())
    if np.nanmedian(shoe.poses(paths_mm).axes[:, axis, 2]) < 0:
        raise SolekitError(f"{markers.name}: the {shoe.side} shoe is upside down.", SWAPPED)
    return axis


def shoe_paths(shoe: ShoeGeometry, markers: MarkerRecording) -> dict[str, Floats]:
    """The shoe's markers that a trial has, which must be three or more."""
    names, paths_mm = {**shoe.landmarks_mm, **shoe.cluster_mm}, {}
    for name in names:
        with suppress(SolekitError):
            paths_mm[name] = markers.positions_mm[marker_named(markers, name)]
    if len(paths_mm) < 3:
        raise SolekitError(
            f"{markers.name} has no marker {listed(n for n in names if n not in paths_mm)}, and "
            f"following the {shoe.side} shoe takes three.",
            f"Export them, or name a cluster under [markers.{shoe.side}] in lab.toml.",
        )
    return paths_mm
