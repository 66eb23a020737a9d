"""How well trials are synchronised and labelled: `python benchmarks/reading_labels.py DATA`.

DATA is the folder of public data, with running/. Its insoles are virtual, and their faults here
are simulated. It prints the tables of docs/results.md, and fails if a target is missed.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from solekit.errors import SolekitError
from solekit.formats import read_insole, read_markers, read_plates
from solekit.lab.labelling import label_trial
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync
from solekit.lab.sync.forces import sync_forces
from solekit.recordings import Channel, Floats, Foot

RUNNERS = ("RBDS008", "RBDS021", "RBDS028")
LABEL_TARGETS_DEG = {"plate, virtual insole": 0.3, "plate, insole on an unknown clock": 0.5}
WRONG_S = 0.03


def label_rows(running: Path) -> pd.DataFrame:
    truth, clock, rows = pd.read_csv(running / "labels.csv"), Sync(17.437, 900), []
    for runner in RUNNERS:
        markers = read_markers(running / f"raw/{runner}runT25markers.txt.gz")
        standing = read_markers(running / f"raw/{runner}static.txt.gz")
        plates = read_plates(running / f"raw/{runner}runT25forces.txt.gz")
        insole = read_insole(running / f"recordings/{runner}_25.csv.gz")
        feet = {s: replace(f, time_s=clock.to_insole(f.time_s)) for s, f in insole.feet.items()}
        late = replace(insole, feet=feet)
        lost = {name: xyz * np.nan for name, xyz in markers.positions_mm.items() if "MT1" in name}
        without_mt1 = replace(markers, positions_mm={**markers.positions_mm, **lost})
        cases = {
            "plate, virtual insole": label_trial(markers, standing, plates=plates),
            "plate, insole on an unknown clock": label_trial(
                markers, standing, plates=plates, insole=late, sync=synchronise(late, plates)
            ),
            "plate, MT1 lost throughout": label_trial(without_mt1, standing, plates=plates),
            "insole at 100 Hz, offset given": label_trial(markers, standing, insole=insole),
        }
        true_deg = truth.loc[truth["recording"] == f"{runner}_25", "fsa_deg"].to_numpy()
        rows += [
            trial.labels.assign(case=case, error_deg=trial.labels["fsa_deg"] - true_deg)
            for case, trial in cases.items()
        ]
    squares = pd.concat(rows).set_index("case")[["error_deg", "fsa_uncertainty_deg"]] ** 2
    return squares.groupby(level=0, sort=False).mean() ** 0.5


def poor_total_n(foot: Foot, random: np.random.Generator) -> Floats:
    """A non-linear, miscalibrated, sluggish, noisy and preloaded insole."""
    cells_n = 1000 * (foot.force_n / 1000) ** random.uniform(0.75, 1) * random.uniform(0.7, 1.3, 2)
    total_n = cells_n.sum(axis=1)
    lagging_n = np.asarray(lfilter([0.25], [1, -0.75], total_n))
    return 0.7 * total_n + 0.3 * lagging_n + random.normal(random.uniform(0, 40), 15, len(total_n))


def sync_row(running: Path, *, poor: bool, plate_s: float, insole_from_s: float) -> str:
    random, outcomes, errors_s = np.random.default_rng(20), Counter(), []
    for file in sorted((running / "recordings").iterdir()):
        feet = list(read_insole(file).feet.values())
        time_s, clock = feet[0].time_s, Sync(random.uniform(-20, 20), random.uniform(-3e3, 3e3))
        on_plate, worn = time_s < plate_s, time_s >= insole_from_s
        belt_n = feet[0].total_n + feet[1].total_n + random.normal(0, 10, len(time_s))
        totals_n = [poor_total_n(foot, random) if poor else foot.total_n for foot in feet]
        insoles = [Channel(clock.to_insole(time_s)[worn], total_n[worn]) for total_n in totals_n]
        try:
            found = sync_forces(insoles, [Channel(time_s[on_plate], belt_n[on_plate])])
        except SolekitError:
            outcomes["refused"] += 1
            continue
        errors_s.append(np.abs(found.to_insole(time_s) - clock.to_insole(time_s))[on_plate].max())
        outcomes["wrong" if errors_s[-1] > WRONG_S else "right"] += 1
    if outcomes["wrong"]:
        sys.exit(f"{outcomes['wrong']} matches were wrong, and not refused.")
    error = f"{1000 * np.median(errors_s):.1f} ms" if errors_s else ""
    return f"{outcomes['right']} | {outcomes['refused']} | {outcomes['wrong']} | {error}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    running = parser.parse_args().data / "running"

    labels = label_rows(running)
    print("| Contact timed by | RMS difference | Stated uncertainty |\n|---|---|---|")
    for case, error_deg, stated_deg in labels.itertuples():
        print(f"| {case} | {error_deg:.2f}° | {stated_deg:.2f}° |")

    print("\n| Insoles | Matched | Refused | Wrong | Median error |\n|---|---|---|---|---|")
    for case, poor, plate_s, insole_from_s in [
        ("exact, 30 s", False, 30, 0),
        ("poor, 30 s", True, 30, 0),
        ("poor, 10 s on the plate", True, 10, 0),
        ("exact, but other strides of the same run", False, 15, 15),
    ]:
        row = sync_row(running, poor=poor, plate_s=plate_s, insole_from_s=insole_from_s)
        print(f"| {case} | {row} |")
    sys.exit(any(labels["error_deg"][case] > most for case, most in LABEL_TARGETS_DEG.items()))


if __name__ == "__main__":
    main()
