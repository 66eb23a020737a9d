"""The IMU's angle: on real runners' motion through a simulated sensor, and on two real sensors.

Usage: python benchmarks/imu_accuracy.py ../shared/data
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from solekit.formats import read_insole
from solekit.gait.detection import IMU_COLUMNS, firmware_steps
from solekit.layouts import built_in_layout
from solekit.recordings import SIDES, Foot, Imu, InsoleRecording, Side
from solekit.simulation.imu import read_shoe_motion, with_imu
from solekit_sim.imu import ShoeMotion

RMSE_TARGET_DEG, ANSWERED_TARGET, SLOPE_TARGET = 1.5, 0.95, 0.95
SEEDS = (1, 2, 3)  # of the sensors' faults; the estimator's constants were fitted with another


def matched(labels: pd.DataFrame, recording: InsoleRecording, **options: Any) -> pd.DataFrame:
    """The labels, each with the IMU_COLUMNS of its step."""
    steps = firmware_steps(recording, **{"imu_knows_sensor": True, **options})
    return pd.merge_asof(
        labels.sort_values("contact_time_s"),
        steps[["contact_time_s", "side", *IMU_COLUMNS]],
        on="contact_time_s",
        by="side",
        direction="nearest",
        tolerance=0.03,  # pyright: ignore[reportArgumentType]
    )


def simulated(folder: Path, name: str, labels: pd.DataFrame, seed: int, **faults: Any) -> Any:
    """One of the real recordings, with an IMU on each shoe."""
    motions: dict[Side, ShoeMotion] = {
        side: read_shoe_motion(
            folder / "motion" / f"{name}.csv.gz",
            side,
            labels.loc[labels["side"] == side, "contact_time_s"].to_numpy(),
        )
        for side in SIDES
    }
    random = np.random.default_rng([seed, *name.encode()])
    return with_imu(
        read_insole(folder / "recordings" / f"{name}.csv.gz"), motions, random, **faults
    )


def on_runners(folder: Path, seeds: Iterable[int], **faults: Any) -> pd.DataFrame:
    recordings = list(pd.read_csv(folder / "labels.csv").groupby("recording"))
    return pd.concat(
        matched(labels, simulated(folder, str(name), labels, seed, **faults)).assign(seed=seed)
        for seed in seeds
        for name, labels in recordings
    ).reset_index()


def scores(steps: pd.DataFrame) -> dict[str, float]:
    answered = steps.dropna(subset="fsa_imu_deg")
    error_deg = answered["fsa_imu_deg"] - answered["fsa_deg"]
    angles = answered[["fsa_deg", "fsa_imu_deg"]]
    feet = [answered[key] for key in ("seed", "runner", "side") if key in answered]
    changes = angles - angles.groupby(feet).transform("mean")
    return {
        "answered": len(answered) / len(steps),
        "rmse": float(np.sqrt((error_deg**2).mean())),
        "bias": error_deg.mean(),
        "slope": changes.prod(axis=1).sum() / (changes["fsa_deg"] ** 2).sum(),
        "inside": (error_deg.abs() <= answered["fsa_imu_half_width_deg"]).mean(),
    }


def with_made_up_forces(path: Path, stances_s: dict[Side, np.ndarray]) -> InsoleRecording:
    """A real IMU's file, and an insole that is loaded from each stance's start to its end."""
    table, feet, imu = pd.read_csv(path), {}, {}
    time_s = np.arange(0, table["time_s"].iloc[-1], 0.01)
    for side, stances in stances_s.items():
        corners_s = np.column_stack(
            [stances[:, 0] - 0.01, stances[:, 0] + 0.03, stances[:, 1] - 0.03, stances[:, 1] + 0.01]
        )
        zone_n = np.interp(time_s, corners_s.ravel(), [0, 100, 100, 0] * len(stances))
        feet[side] = Foot(time_s, np.column_stack([zone_n, zone_n]), built_in_layout("two-zone"))
        readings = (table.filter(like=f"{side}_{kind}").to_numpy() for kind in ("acc", "gyro"))
        imu[side] = Imu(table["time_s"].to_numpy(), *readings)
    return InsoleRecording(path.parent.name, 100, feet, imu=imu)


def on_the_walk(folder: Path) -> pd.DataFrame:
    """Its contacts are known. A stance is taken to end when the toes point down fastest."""
    labels, table = pd.read_csv(folder / "contacts.csv"), pd.read_csv(folder / "imu.csv.gz")
    stances_s: dict[Side, np.ndarray] = {}
    for side in SIDES:
        rate = table.set_index("time_s")[f"{side}_gyro_y_dps"]
        contacts_s = labels.loc[labels["side"] == side, "contact_time_s"]
        stances_s[side] = np.array([(at, rate[at + 0.4 : at + 0.9].idxmax()) for at in contacts_s])
    return matched(labels, with_made_up_forces(folder / "imu.csv.gz", stances_s))


def on_the_shoe_run(folder: Path) -> pd.Series:
    """Nothing is known of it. A contact is taken to be where the swing's pitching has reversed,
    and a stance to end when the toes point down fastest."""
    table = pd.read_csv(folder / "imu.csv.gz")
    time_s, rate = table["time_s"].to_numpy(), table["right_gyro_x_dps"].to_numpy()
    stances = []
    for swing in find_peaks(-rate, height=300, distance=40)[0][:-1]:
        at = swing + np.argmax(rate[swing:] > 100)
        contact_s = np.interp(100, rate[at - 1 : at + 1], time_s[at - 1 : at + 1])
        pushing = (time_s > contact_s + 0.12) & (time_s < contact_s + 0.32)
        stances.append((contact_s, time_s[pushing][rate[pushing].argmax()] + 0.02))
    recording = with_made_up_forces(folder / "imu.csv.gz", {"right": np.array(stances)})
    return firmware_steps(recording, imu_knows_sensor=True)["fsa_imu_deg"]


def main(data: Path) -> None:
    print("| Sensor | With an angle | RMSE, deg | Bias, deg | 1 deg reads as | In the interval |")
    print("|---|---|---|---|---|---|")
    running = data / "running"
    rows = {
        "Simulated, 100 Hz, 0 to 10 ms late": on_runners(running, SEEDS),
        "The same, after standing": on_runners(running, SEEDS, standing_s=3),
        "The same, an insole on time": on_runners(running, SEEDS[:1], insole_late_s=0),
        "The same, an insole 10 ms late": on_runners(running, SEEDS[:1], insole_late_s=0.01),
        "Simulated, 208 Hz": on_runners(running, SEEDS[:1], rate_hz=208),
        "Simulated, 50 Hz": on_runners(running, SEEDS[:1], rate_hz=50),
        "Simulated, without ringing": on_runners(running, SEEDS[:1], rings=False),
        "Real, walking, against markers": on_the_walk(data / "imu/walk"),
    }
    found = {name: scores(steps) for name, steps in rows.items()}
    row = "| {} | {answered:.1%} | {rmse:.2f} | {bias:+.2f} | {slope:.2f} | {inside:.0%} |"
    for name, figures in found.items():
        print(row.format(name, **figures))
    angles = on_the_shoe_run(data / "imu/shoe_run")
    print(
        f"shoe_run: {angles.notna().mean():.0%} of {len(angles)}, median {angles.median():.1f}"
        f" deg, SD {angles.std():.1f}, from step to step {angles.diff().std() / np.sqrt(2):.1f}"
    )
    first, *_, walk = found.values()
    met = max(first["rmse"], walk["rmse"]) <= RMSE_TARGET_DEG and 0.85 <= first["inside"] <= 0.95
    met &= first["answered"] >= ANSWERED_TARGET and first["slope"] >= SLOPE_TARGET
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
