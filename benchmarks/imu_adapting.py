"""Adapting to four small, misplaced sensors: on an IMU's labels, against on the markers'.

Usage: python benchmarks/imu_adapting.py ../shared/data/running

Each runner's real forces and motion go through simulated sensors and a simulated IMU of their own.
The starter model is adapted at 3.5 m/s, and tested without the IMU at 2.5 and 4.5 m/s.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from imu_accuracy import simulated
from wearable import FOUR_SMALL, small_sensors

import solekit
from solekit.lab.collecting import add_recording
from solekit.recordings import SIDES, Foot, InsoleRecording
from solekit.strike import StrikeModel, starter_model
from solekit.strike.matching import UNMATCHED, match_labels

TARGET_DEG = 0.5
POSES_X_FRAC = np.array([0.15, 0.45, 0.75])  # on the heels, flat, and on the toes


def on_small_sensors(recording: InsoleRecording, seed: int) -> InsoleRecording:
    """With a gain for the heel and one for the rest, so that each pose reads the body's weight."""
    feet = {}
    for side, foot in recording.feet.items():
        spread = small_sensors(2 * seed + SIDES.index(side))
        posed = spread(np.ones(3), POSES_X_FRAC)
        zones = np.column_stack([posed[:, 0], posed[:, 1:].sum(axis=1)])
        gains = np.linalg.lstsq(zones, np.ones(3))[0][[0, 1, 1, 1]]
        caught_n = spread(foot.total_n, np.nan_to_num(foot.cop_frac[:, 0]))
        feet[side] = Foot(foot.time_s, (caught_n * gains).astype(float), FOUR_SMALL)
    return replace(recording, feet=feet)


def errors_deg(model: StrikeModel, recording: InsoleRecording, labels: pd.DataFrame) -> np.ndarray:
    """Of every labelled step that has an angle, familiar or not."""
    steps = solekit.predict_steps(recording, model, imu=False)
    found = match_labels(labels, steps)
    errors = steps["fsa_deg"].to_numpy()[found] - labels["fsa_deg"].to_numpy()
    return errors[(found != UNMATCHED) & ~np.isnan(errors)]


def trials(data: Path) -> Iterator[dict[str, np.ndarray]]:
    for seed, (runner, own) in enumerate(pd.read_csv(data / "labels.csv").groupby("runner")):
        runs = {str(name): labels for name, labels in own.groupby("recording")}
        taught = f"{runner}_35"
        true_labels = runs.pop(taught)
        lesson = on_small_sensors(simulated(data, taught, true_labels, seed=4), seed)
        with TemporaryDirectory() as scratch:
            add_recording(f"{scratch}/markers", lesson, true_labels, runner=str(runner))
            models = {
                "Not adapted": starter_model(),
                "On the markers' labels": solekit.adapt("starter", f"{scratch}/markers"),
            }
            solekit.label(lesson, f"{scratch}/imu", imu=True)
            models["On the labels of `label --imu`"] = solekit.adapt("starter", f"{scratch}/imu")
        tests = [
            (
                on_small_sensors(solekit.read_insole(data / f"recordings/{name}.csv.gz"), seed),
                labels,
            )
            for name, labels in runs.items()
        ]
        yield {
            how: np.concatenate([errors_deg(model, *test) for test in tests])
            for how, model in models.items()
        }


def main(data: Path) -> None:
    runners, rmse_deg = list(trials(data)), []
    print("| Model | Runners | Steps | RMSE, deg | Bias, deg | Worst runner, deg |")
    print("|---|---|---|---|---|---|")
    for how in runners[0]:
        errors = np.concatenate([each[how] for each in runners])
        rmse_deg.append(np.sqrt(np.mean(errors**2)))
        worst_deg = max(np.sqrt(np.mean(each[how] ** 2)) for each in runners if len(each[how]))
        print(
            f"| {how} | {len(runners)} | {len(errors):,} | {rmse_deg[-1]:.2f} "
            f"| {errors.mean():+.2f} | {worst_deg:.2f} |"
        )
    sys.exit(0 if rmse_deg[2] - rmse_deg[1] <= TARGET_DEG else "The target was missed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
