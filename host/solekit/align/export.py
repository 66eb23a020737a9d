"""`solekit cop`: the centre of pressure of a trial without plates, as CSV or for OpenSim."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from solekit.align.apply import CopTrack, track_cop
from solekit.align.opensim_export import opensim_files, write_for_opensim
from solekit.align.saved import SavedAligner
from solekit.errors import SolekitError
from solekit.lab.trial import InsoleOrPath, MarkersOrPath
from solekit.outputs import staged_files


def cop(
    recording: InsoleOrPath,
    aligners: Sequence[SavedAligner | str | Path] | SavedAligner | str | Path,
    output: str | Path | None = None,
    *,
    markers: MarkersOrPath | None = None,
    shear: str | Path | None = None,
    vertical_only: bool = False,
    force: bool = False,
    **options: Any,
) -> CopTrack:
    """Apply a person's aligners to a trial, and write the result if `output` is given.

    Args:
        recording, aligners, markers: The insoles; one aligner, or one for each foot; and the
            motion capture that puts the result in the lab's frame.
        output: A CSV file; or `NAME.mot` for OpenSim, which also writes `NAME_markers.trc` and
            `NAME_loads.xml`, all with Y up.
        shear, vertical_only: OpenSim needs one of them, as an insole measures no shear: a CSV of
            the level forces, or leave to write zero.
        force: Replace files that solekit did not write, or that were edited.
        options: Those of `track_cop`: the timing, `from_s` and `to_s`, and how to read the insoles.

    Returns:
        A row for each frame and foot, in the markers' own axes, and the `files` that were written.
    """
    for_opensim = bool(output) and Path(output).suffix.lower() in (".mot", ".sto")
    if (shear or vertical_only) and not for_opensim:
        raise SolekitError(
            "`shear` and `vertical_only` are for OpenSim.", "Give `output=NAME.mot`."
        )
    if for_opensim and markers is None:
        raise SolekitError("A MOT file needs the CoP in the lab's frame.", "Give `markers`.")
    if for_opensim and (shear is None) != vertical_only:
        raise SolekitError(
            "An insole measures no shear, and joint moments are wrong without it.",
            "For a MOT file, give either `shear` or `vertical_only=True`.",
        )
    if output is None:
        return track_cop(recording, aligners, markers=markers, **options)

    results = opensim_files(Path(output)) if for_opensim else [(Path(output), "table of the CoP")]
    listed = [
        item for each in (recording, aligners) if isinstance(each, list | tuple) for item in each
    ]
    inputs = [recording, aligners, *listed, markers, shear, options.get("layout")]
    result = staged_files(results, inputs=inputs, force=force)
    track = track_cop(recording, aligners, markers=markers, **options)
    with result as files:
        if for_opensim:
            write_for_opensim(track, files, shear)
        else:
            files[0].write_text(as_csv(track), encoding="utf-8", newline="\n")
    return replace(track, files=[path for path, _ in results])


def as_csv(track: CopTrack) -> str:
    rows = track.rows.round({name: 5 if name == "time_s" else 2 for name in track.rows.columns})
    return rows.to_csv(index=False, lineterminator="\n")
