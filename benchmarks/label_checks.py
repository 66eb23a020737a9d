"""What the checks of `label` find on good data: `python benchmarks/label_checks.py DATA`.

DATA is the folder of public data, with running/. It has each shoe's motion in all 84 recordings,
from which three markers are placed here. Contacts are the plate's. The table goes in
docs/results.md, and the run fails on a false alarm.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from solekit.errors import SolekitError
from solekit.lab.foot_track import FootTrack, track_foot
from solekit.lab.label_checks import (
    check_heel_and_toes,
    check_timing,
    standing_doubt_deg,
    touchdown_lags,
)
from solekit.lab.markers import FootMarkers
from solekit.lab.vertical import find_up
from solekit.recordings import SIDES, Floats, MarkerRecording, Side

RATE_HZ = 150
SHOE_MM: dict[str, Floats] = {
    "heel": np.zeros(3),
    "mt1": np.array([215.0, 50, 14]),
    "mt5": np.array([195.0, -55, 10]),
}
FOOT = FootMarkers("heel", ("mt1", "mt5"))


def feet(running: Path) -> Iterator[tuple[Side, FootTrack, pd.DataFrame]]:
    all_steps = pd.read_csv(running / "steps.csv").rename(columns={"contact_time_s": "lab_s"})
    for name, steps in all_steps.groupby("recording"):
        motion = pd.read_csv(running / f"motion/{name}.csv.gz").dropna()
        for side in SIDES:
            heel_mm = motion[[f"{side}_{axis}_mm" for axis in "xyz"]].to_numpy()
            angles_deg = motion[[f"{side}_about_{axis}_deg" for axis in "yzx"]].to_numpy()
            turn = Rotation.from_euler("YZX", angles_deg, degrees=True)
            paths_mm = {marker: heel_mm + turn.apply(place) for marker, place in SHOE_MM.items()}
            markers = MarkerRecording(str(name), RATE_HZ, motion["time_s"].to_numpy(), paths_mm)
            if foot := track_foot(markers, SHOE_MM, FOOT, find_up(markers, {side: FOOT})):
                yield side, foot, steps[steps["side"] == side]


def outcome(side: Side, foot: FootTrack, steps: pd.DataFrame, late_s: float) -> dict[str, float]:
    late = steps.assign(lab_s=steps["lab_s"] + late_s)
    lags = touchdown_lags(foot, late)
    try:
        check_heel_and_toes(side, foot, late)
        check_timing(side, lags, device="plate")
        standing_deg = standing_doubt_deg(side, foot, late)
    except SolekitError:
        return {"refused": 1}
    lab_s = late["lab_s"].to_numpy()
    angle_deg = foot.angle_deg(lab_s)
    lag_deg = foot.angle_deg(lab_s - lags["timing_doubt_s"].to_numpy()) - angle_deg
    return {
        "refused": 0,
        "lag_ms": 1000 * lags["lag_s"].median(),
        "error": float(np.nanmean((angle_deg - foot.angle_deg(lab_s - late_s)) ** 2)),
        "added": float(np.nanmean(lag_deg**2)) + standing_deg**2,
        "dropped": (lags["mistimed"] | lags["stray"]).sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cases = list(feet(parser.parse_args().data / "running"))
    print("| Plate late by | Feet refused | RMS error of the rest | Added uncertainty |")
    print("|---|---|---|---|")
    tables = {
        late_ms: pd.DataFrame([outcome(*case, late_ms / 1000) for case in cases])
        for late_ms in (0, -30, -10, 10, 20, 30)
    }
    for late_ms, table in sorted(tables.items()):
        rest = [
            f"{table[name].mean() ** 0.5:.1f}°" if name in table else ""
            for name in ("error", "added")
        ]
        print(f"| {late_ms} ms | {table['refused'].sum()} of {len(table)} | {' | '.join(rest)} |")
    good = tables[0]
    print(f"\nOn good data, {good['dropped'].sum():.0f} steps are dropped. The lags, in ms:")
    print(good["lag_ms"].describe().round(1))
    sys.exit(bool(good["refused"].any()))


if __name__ == "__main__":
    main()
