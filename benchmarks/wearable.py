"""Real recordings through simulated sensors and the virtual board, against their clean forces.

Usage: python benchmarks/wearable.py ../shared/data/running

Each runner gets sensors of their own, calibrates, and runs their recordings without a break.
Everything between the force plate and the firmware is simulated.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from solekit.board.download import download
from solekit.board.flashing import flash
from solekit.board.ports import new_virtual_board
from solekit.board.profile import Profile, Wire, load_profile
from solekit.board.settings import Session
from solekit.board.starting import start
from solekit.board.virtual_runner import NAME, Spread, VirtualRunner
from solekit.datasets import Dataset, read_dataset
from solekit.layouts import Layout
from solekit.recordings import InsoleRecording
from solekit.runs.logs import BoardLog
from solekit.strike import predict_steps, starter_model
from solekit.strike.adaptation import adapt
from solekit.strike.matching import UNMATCHED, match_labels
from solekit_sim import sole

ZONES = load_profile("pico-4")
FOUR_SMALL = Layout(
    name="four-small",
    cells=("heel", "arch", "mt5", "mt1"),
    x_frac=(0.13, 0.42, 0.67, 0.73),
    y_frac=(-0.12, -0.32, -0.30, 0.29),
    regions=("heel", "midfoot_lateral", "forefoot_lateral", "forefoot_medial"),
)
SENSOR_AREA_MM2, MISPLACED_MM = 127.0, 10.0  # the area is that of a half-inch FSR
LENGTH_MM, WIDTH_MM = 270.0, 90.0
TARGET_SHARE, TARGET_DEG = 0.99, 2.0


def small_sensors(seed: int) -> Spread:
    """What each sensor catches of a foot on springs, tilted to put the load where asked."""
    random = np.random.default_rng(seed)
    foot = sole.draw_sole(
        random, length_mm=LENGTH_MM, width_mm=WIDTH_MM, stiffness_n_mm=200, rows=60
    )
    distance_mm = MISPLACED_MM * np.sqrt(random.random(4))
    direction = random.uniform(0, 2 * np.pi, 4)
    cells = sole.Cells(
        FOUR_SMALL.x_frac + distance_mm * np.cos(direction) / LENGTH_MM,
        FOUR_SMALL.y_frac + distance_mm * np.sin(direction) / WIDTH_MM,
        np.full(4, SENSOR_AREA_MM2),
    )
    slopes, along_mm = np.linspace(0.3, -0.3, 301), foot.points_mm[:, 0]
    shares = sole.press(foot, np.outer(slopes, along_mm), np.full(len(slopes), 800.0)) / 800
    cop_x_frac, caught = shares @ along_mm / LENGTH_MM, shares @ sole.catchment(foot, cells)
    return lambda total_n, x_frac: (
        total_n[:, None]
        * np.column_stack([np.interp(x_frac, cop_x_frac, cell) for cell in caught.T])
    )


def small_profile() -> Profile:
    wires = [Wire(pin=26, channel=channel) for channel in range(8)]
    left, right = (
        dict(zip(FOUR_SMALL.cells, half, strict=True)) for half in (wires[:4], wires[4:])
    )
    multiplexer = {"select_pins": [2, 3, 4]}
    changes = {"insole": FOUR_SMALL, "left": left, "right": right, "multiplexer": multiplexer}
    return Profile.model_validate(dict(ZONES) | changes)


def run(
    runner: VirtualRunner, port: str, recordings: list[InsoleRecording]
) -> tuple[BoardLog, pd.DataFrame]:
    """The board's log, and the steps of the clean forces on its clock."""
    pause = np.zeros((50, len(runner.circuit.lines)))
    force_n = np.vstack([part for each in recordings for part in (pause, runner.forces_n(each))])
    runner.play(np.vstack([pause] * 4)).wait()
    runner.play(np.vstack([force_n, pause]), trigger=np.arange(len(force_n) + 50) >= 25).wait()
    with TemporaryDirectory() as scratch:
        log = download(scratch, port, erase=True)[-1].log
    assert log
    start_s, clean = log.events.query("event == 'trigger'")["time_s"].iloc[-1] + 0.25, []
    for each in recordings:
        steps = predict_steps(each, starter_model())
        clean.append(steps.assign(contact_time_s=steps["contact_time_s"] + start_s))
        start_s += 0.5 + len(runner.forces_n(each)) / 100
    return log, pd.concat(clean, ignore_index=True)


def errors_deg(log: BoardLog, clean: pd.DataFrame) -> np.ndarray:
    """For each clean step: NaN if the board gave it no angle, infinite if it missed the step."""
    found = match_labels(clean, log.steps)
    difference = log.steps["fsa_deg"].to_numpy()[found] - clean["fsa_deg"].to_numpy()
    return np.where(found == UNMATCHED, np.inf, difference)


def trials(dataset: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    assert dataset.runners is not None
    masses_kg = dataset.runners.set_index("runner")["body_mass_kg"].astype(float)
    for seed, (name, labels) in enumerate(dataset.labels.groupby("runner")):
        recordings = [dataset.recording(each) for each in labels["recording"].unique()]
        person = {"body_mass_kg": masses_kg[name], "seed": seed}
        with new_virtual_board() as board:
            (runner := VirtualRunner(board, ZONES, **person)).put_on()
            yield "Two zones", errors_deg(*run(runner, board.port, recordings))
        if seed % 3:
            continue
        with new_virtual_board() as board:
            runner = VirtualRunner(board, small_profile(), spread=small_sensors(seed), **person)
            runner.put_on()
            middle, others = recordings[1:2], recordings[::2]
            yield "Four small sensors", errors_deg(*run(runner, board.port, others))

            start(Session(runner=NAME, raw=True), board.port)
            log, clean = run(runner, board.port, middle)
            lesson = replace(
                dataset,
                labels=clean.assign(runner=NAME, recording=log.name),
                files={log.name: Path(log.name)},
                reader=lambda _, log=log: log.samples,
            )
            flash([adapt(starter_model(), lesson)], board.port)
            start(Session(runner=NAME), board.port, new_baseline=True)
            yield "The same, after `adapt`", errors_deg(*run(runner, board.port, others))


def main(data: Path) -> None:
    dataset, results = read_dataset(data), {}
    assert isinstance(dataset, Dataset)
    for sensors, errors in trials(dataset):
        results.setdefault(sensors, []).append(errors)
    print("| Sensors | Runners | Steps | Found | With an angle | RMS, deg | Worst runner, deg |")
    print("|---|---|---|---|---|---|---|")
    for sensors, by_runner in results.items():
        errors = np.concatenate(by_runner)
        found, with_angle = np.mean(~np.isinf(errors)), np.isfinite(errors).mean()
        rms_deg, *each_deg = (
            np.sqrt(np.mean(e[np.isfinite(e)] ** 2)) for e in (errors, *by_runner)
        )
        print(
            f"| {sensors} | {len(by_runner)} | {len(errors):,} | {found:.1%} | {with_angle:.1%} "
            f"| {rms_deg:.2f} | {max(each_deg):.2f} |"
        )
        if sensors == "Two zones" and (with_angle < TARGET_SHARE or rms_deg > TARGET_DEG):
            print("A target was missed.", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
