"""The facts about a file, as plain data that prints as JSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.files.source import Source
from solekit.formats import Contents, read_file
from solekit.gait.contacts import contacts, zeroed
from solekit.gait.counts import on_nominal_scale
from solekit.gait.detection import detect_steps
from solekit.gait.faults import dead_cells, saturated_cells
from solekit.gait.imu_faults import clipped_samples, fault_of
from solekit.gait.notes import recording_notes
from solekit.layouts import Layout
from solekit.progress import Progress, silent
from solekit.recordings import Foot, Imu, InsoleRecording, MarkerRecording, PlateRecording, Side
from solekit.signals import gaps

Findings = dict[str, Any]

_PAUSE_S = 60.0  # a longer dropout is no accident


def inspect(
    file: Contents | str | Path,
    *,
    plot: str | Path | None = None,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Findings:
    """Say what a file holds, and what is wrong with it.

    Args:
        file: An export of insoles, plates or markers, what `read_file` found in one, a model
            file, or "starter".
        plot: A PNG, PDF or SVG file to draw the signals into.
        layout: Where the cells lie, if the file does not say.
        columns: For a plain table, a name for each column in turn, or pairs of `old=new`.
        rate_hz: For a plain table without usable times.
        force: Replace a file at `plot` that solekit did not write.
        progress: Told how far the work has come.

    Returns:
        Plain data, whose keys docs/formats.md lists. `problems` has a sentence for each thing
        that is wrong.
    """
    if not isinstance(file, Contents) and _is_model(Path(file)):
        if plot:
            raise SolekitError(f"{file} is a model, which has no signals.", "Leave out `plot`.")
        from solekit.inspection.models import describe_model  # slow to import

        return describe_model(file)
    contents = file
    if not isinstance(contents, Contents):
        contents = read_file(
            contents, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress
        )
    findings = _describe(contents)
    if plot:
        from solekit.inspection.plot import draw  # slow to import

        draw(contents, plot, inputs=[file, layout], force=force)
    return findings


def _is_model(path: Path) -> bool:
    if not path.exists():
        return str(path) == "starter"
    start = Source.open(path).start
    return start.startswith(b"PK") and b"model.json" in start


def _describe(contents: Contents) -> Findings:
    findings: Findings = {
        "format": contents.format,
        "origin": contents.origin,
        "rate_hz": contents.rate_hz,
        "frames": contents.frames,
        "channels": list(contents.unnamed),
        "problems": [contents.advice] if contents.unnamed or contents.rate_hz is None else [],
    }
    if contents.insole:
        _add_insole(findings, contents.insole)
    if contents.lone_imu:
        findings["problems"] = [contents.advice]
        findings["problems"] += [
            f"The {side} IMU can give no angles: {fault}."
            for side, imu in contents.lone_imu.items()
            if (fault := fault_of(imu))
        ]
    if imu := contents.imu:
        _add_imu(findings, imu)
    if contents.markers:
        _add_markers(findings, contents.markers)
    if contents.plates:
        _add_plates(findings, contents.plates)
    if recording := contents.insole or contents.plates or contents.markers:
        findings["channels"] += recording.channels
        findings["problems"] += () if contents.insole else recording.notes
    return findings


def _add_insole(findings: Findings, insole: InsoleRecording) -> None:
    problems, unit = findings["problems"], "_n" if insole.calibrated else ""
    problems += recording_notes(insole)
    scaled = on_nominal_scale(insole)
    try:
        steps = detect_steps(scaled.without_imu())
    except SolekitError as error:
        steps = None
        problems.append(str(error))
    findings |= {"calibrated": insole.calibrated, "feet": {}}
    if not insole.calibrated:
        problems.append("The cells have no unit, so steps get times but no forces or angles.")
    for side, foot in scaled.feet.items():
        findings["channels"] += [f"{side}_{cell}{unit}" for cell in foot.layout.cells]
        facts = findings["feet"][side] = _foot(foot, insole)
        facts["contacts"] = None if steps is None else int((steps["side"] == side).sum())
        if facts["dropouts"]:
            problems.append(
                f"{side}: {facts['missing_samples']} samples are missing, in {facts['dropouts']} "
                f"dropouts of up to {facts['longest_dropout_s']:g} s."
            )
        if pauses_s := facts["pauses_s"]:
            problems.append(
                f"{side}: the recording pauses for {listed(f'{s:g} s' for s in pauses_s)}."
            )
        if facts["repeated_times"]:
            problems.append(
                f"{side}: {facts['repeated_times']} rows repeat a time, and are ignored."
            )
        if facts["dead_cells"]:
            problems.append(
                f"{side}: dead cells, which never follow the load: {listed(facts['dead_cells'])}."
            )
        if facts["saturated_cells"]:
            problems.append(f"{side}: saturated cells: {listed(facts['saturated_cells'])}.")
        elif steps is not None and not facts["dead_cells"]:
            failed = steps[(steps["side"] == side) & (steps["fault"] != "")]
            problems += [
                f"{side}: {fault} in {len(times_s)} steps, from {times_s.iloc[0]:.1f} s."
                for fault, times_s in failed.groupby("fault")["contact_time_s"]
            ]
    reasons = dict.fromkeys(foot.layout.why_no_zones for foot in insole.feet.values())
    problems += filter(None, reasons)


def _foot(foot: Foot, insole: InsoleRecording) -> Findings:
    total_n, period_s = foot.total_n, 1 / insole.rate_hz
    present_s = foot.time_s[~np.isnan(total_n)]
    before_s, after_s = gaps(foot.time_s, total_n, longer_than_s=1.75 * period_s)
    lost_s = after_s - before_s - period_s
    pauses_s, lost_s = lost_s[lost_s > _PAUSE_S], lost_s[lost_s <= _PAUSE_S]
    return {
        "layout": foot.layout.name,
        "cells": len(foot.layout.cells),
        "start_s": round(float(present_s[0]), 6),
        "end_s": round(float(present_s[-1]), 6),
        "peak_force_n": round(float(np.nanmax(total_n)), 1) if insole.calibrated else None,
        "pauses_s": pauses_s.round(3).tolist(),
        "dropouts": len(lost_s),
        "missing_samples": int(np.rint(lost_s / period_s).sum()),
        "longest_dropout_s": round(float(lost_s.max(initial=0)), 4),
        "repeated_times": foot.repeated_times,
        "dead_cells": dead_cells(foot),
        "saturated_cells": saturated_cells(foot),
    }


def _add_imu(findings: Findings, sensors: Mapping[Side, Imu]) -> None:
    findings["imu"] = {}
    for side, imu in sensors.items():
        lost = np.rint(np.diff(imu.time_s) * imu.rate_hz) - 1
        lost = lost[(lost >= 1) & (lost <= _PAUSE_S * imu.rate_hz)]
        facts = findings["imu"][side] = {
            "rate_hz": round(imu.rate_hz, 1),
            "start_s": round(float(imu.time_s[0]), 6),
            "end_s": round(float(imu.time_s[-1]), 6),
            "peak_acc_g": round(float(np.abs(imu.acc_g).max()), 2),
            "peak_gyro_dps": round(float(np.abs(imu.gyro_dps).max()), 1),
            "dropouts": len(lost),
            "missing_samples": int(lost.sum()),
            "longest_dropout_s": round(float(lost.max(initial=0) / imu.rate_hz), 4),
            "clipped_acc_samples": clipped_samples(imu.acc_g),
            "clipped_gyro_samples": clipped_samples(imu.gyro_dps),
        }
        if facts["dropouts"]:
            findings["problems"].append(
                f"{side} IMU: {facts['missing_samples']} samples are missing, in "
                f"{facts['dropouts']} dropouts of up to {facts['longest_dropout_s']:g} s."
            )
        if count := facts["clipped_gyro_samples"]:
            findings["problems"].append(
                f"{side} IMU: the gyroscope stops at {facts['peak_gyro_dps']:.0f} degrees a second "
                f"in {count} samples, whose strides get no angle. Choose a wider range."
            )
        foot = findings.get("feet", {}).get(side)
        if foot and max(facts["start_s"] - foot["start_s"], foot["end_s"] - facts["end_s"]) > 1:
            findings["problems"].append(
                f"{side} IMU: it only runs from {facts['start_s']:g} to {facts['end_s']:g} s."
            )


def _add_markers(findings: Findings, markers: MarkerRecording) -> None:
    missing = {name: int(np.isnan(xyz[:, 0]).sum()) for name, xyz in markers.positions_mm.items()}
    findings["channels"] += list(missing)
    findings["markers"] = {"count": len(missing), "missing_samples": sum(missing.values())}
    frames = len(markers.time_s)
    if unseen := [name for name, count in missing.items() if count == frames]:
        findings["problems"].append(f"Markers that are never seen: {listed(unseen)}.")
    if gappy := [f"{name} ({n})" for name, n in missing.items() if 0 < n < frames]:
        findings["problems"].append(f"Markers with missing frames: {listed(gappy)}.")


def _add_plates(findings: Findings, recording: PlateRecording) -> None:
    findings["plates"] = []
    for plate in recording.plates:
        vertical_n = zeroed(plate).vertical_n
        known = ~np.isnan(vertical_n)
        offset_n = float((plate.vertical_n - vertical_n)[known].mean()) if known.any() else 0.0
        findings["channels"].append(plate.name)
        findings["plates"].append(
            {
                "name": plate.name,
                "rate_hz": recording.rate_hz,
                "frames": len(recording.time_s),
                "up": "xyz"[plate.up_axis],
                "offset_n": round(offset_n, 1),
                "peak_force_n": round(float(vertical_n[known].max(initial=0)), 1),
                "contacts": len(contacts(recording.time_s, vertical_n).dropna()),
                "has_centre_of_pressure": plate.moment_nmm is not None,
            }
        )
        if offset_n:
            findings["problems"].append(
                f"{plate.name} was not zeroed: it reads {offset_n:.0f} N empty, which is removed."
            )
