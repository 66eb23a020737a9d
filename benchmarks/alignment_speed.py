"""Speed of alignment, on a simulated lab, for docs/results.md.

python benchmarks/alignment_speed.py
"""

import os
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from solekit.align.blocks import rms_distance
from solekit.align.mfnn import HIDDEN_SIZES, INPUT_SETS, WEIGHT_DECAY, standardising_maps
from solekit.align.network import fit_network, random_network
from solekit.align.prepare import FootData, prepare
from solekit.align.protocol import folds
from solekit.align.study import PAPER_TRAINING_TASKS
from solekit.lab.manifest import read_lab
from solekit.simulation.lab import simulate_lab

SEED = 101


def time_command(title: str, *arguments: object) -> None:
    before, start_s = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "solekit", "align", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    cpu_s = after.children_user + after.children_system
    cpu_s -= before.children_user + before.children_system
    print(f"{title}: {time.perf_counter() - start_s:.1f} s, with {cpu_s:.1f} s of CPU")


def race(foot: FootData) -> Iterator[dict[str, object]]:
    """Every input set and size, fitted by both to the same rows, and tested on unseen lifts."""
    train, test = next(folds(foot.trials, PAPER_TRAINING_TASKS))
    test = [trial for trial in test if trial.task in PAPER_TRAINING_TASKS]
    forces_n, test_n = (np.vstack([t.forces_n for t in trials]) for trials in (train, test))
    cop_mm, test_mm = (np.vstack([t.cop_mm for t in trials]) for trials in (train, test))
    for number, units in product(INPUT_SETS, HIDDEN_SIZES):
        chosen = INPUT_SETS[number](foot.insole, forces_n)
        x, test_x = (chosen.to_units(chosen.table.reduce(rows)) for rows in (forces_n, test_n))
        input_map, output_map = standardising_maps(x, cop_mm)
        x, y = input_map(x), (cop_mm - output_map.bias) / output_map.weights
        for fitter in ("solekit", "MLPRegressor"):
            start_s = time.process_time()
            if fitter == "solekit":
                start = random_network(x.shape[1], units, 2, np.random.default_rng(0))
                predict = fit_network(start, x, y, decay=WEIGHT_DECAY)
            else:
                peer = MLPRegressor(hidden_layer_sizes=(units,), activation="logistic")
                predict = peer.set_params(solver="lbfgs", random_state=0).fit(x, y).predict
            fit_ms = 1000 * (time.process_time() - start_s)
            error_mm = rms_distance(output_map(np.asarray(predict(input_map(test_x)))), test_mm)
            yield {"fitter": fitter, "input_set": number, "fit_ms": fit_ms, "rmse_mm": error_mm}


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    with TemporaryDirectory() as scratch:
        ten, one, output = (Path(scratch) / name for name in ("ten", "one", "output"))
        simulate_lab(ten, seed=SEED)
        simulate_lab(one, seed=SEED, participants=1)
        time_command("One participant, by default", one, "-o", output)
        time_command(
            "The paper's whole protocol", ten, "-o", output, "--method", "paper", "--paper-split"
        )

        lab = read_lab(ten)
        feet = [prepare(lab, person)[0][0] for person in lab.participants[:4]]
    with threadpool_limits(1):
        fits = pd.DataFrame([row for foot in feet for row in race(foot)])
    table = fits.pivot_table(["fit_ms", "rmse_mm"], "input_set", "fitter", margins=True)
    print("\nCPU time of a fit, and simulated test error")
    print(table.drop(columns="All", level=1).round(2))


if __name__ == "__main__":
    main()
