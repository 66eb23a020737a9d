"""Make the starter model: `python benchmarks/strike_starter.py ../shared/data/running`.

With `--score`, it is not written. The tables of docs/results.md are printed instead.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from solekit.simulation.running import simulate_runners
from solekit.strike.examples import gather_examples
from solekit.strike.family import FEATURES, family_steps, steps_in
from solekit.strike.insoles import NAMED_INSOLES, Electronics
from solekit.strike.model import STARTER_FILE
from solekit.strike.stances import Stances, read_stances
from solekit.strike.starter import fit_folds, make_starter, score_unseen

INSOLES_A_FOOT = 52
SCORED_A_FOOT = 12  # steps of each run
TABLED = ["fsa_deg", "stance_s", "time_to_fore_15", "time_to_total_15"]
TABLED += ["fore_share_5ms", "fore_share_60ms", "fore_share_stance"]


def write_starter(family: pd.DataFrame, measured_deg: np.ndarray) -> None:
    with TemporaryDirectory() as folder:
        simulate_runners(folder)
        simulated = gather_examples(folder, features=FEATURES)
    STARTER_FILE.write_bytes(make_starter(family, measured_deg, simulated.features).to_bytes())
    print(f"Wrote {STARTER_FILE}")


def print_scores(family: pd.DataFrame, measured: list[Stances], measured_deg: np.ndarray) -> None:
    folds, gentle, plain = fit_folds(family, measured_deg), NAMED_INSOLES["gentle"], Electronics()
    rng = np.random.default_rng(1)
    measured = [stances.some(SCORED_A_FOOT, rng) for stances in measured]
    tests = {name: steps_in(insole, measured, plain, 1) for name, insole in NAMED_INSOLES.items()}
    jogs = [stances.slower(1.4, 0.11) for stances in measured]
    smoothed = [stances.smoothed(0.011) for stances in measured]
    tests["gentle, at 50 Hz"] = steps_in(gentle, measured, Electronics(rate_hz=50), 1)
    tests["gentle, smoothed"] = steps_in(gentle, smoothed, plain, 1)
    tests["patch, jogging"] = steps_in(NAMED_INSOLES["patch"], jogs, plain, 1)
    print("| Insole | RMSE | Bias | In the interval | Flagged | Without its kind | In it |")
    for name, steps in tests.items():
        found, without = score_unseen(folds, steps), "| |"
        if name in NAMED_INSOLES:
            others = family[family["kind"] != name].iloc[::4]
            other = score_unseen(fit_folds(others, measured_deg, folds=2), steps)
            without = f"{other.rmse_deg:.2f} | {other.coverage:.0%} |"
        print(
            f"| {name} | {found.rmse_deg:.2f} | {found.bias_deg:+.1f} | {found.coverage:.1%} "
            f"| {found.unfamiliar:.1%} | {without}",
            flush=True,
        )

    jogging = family[family["kind"].isin(["sharp", "patch"]) & (family["stance_s"] >= 0.27)]
    by_class = jogging.groupby(pd.cut(jogging["fsa_deg"], [-90, -1.6, 8, 90]), observed=True)
    print(by_class[TABLED].quantile(np.array([0.5, 0.05, 0.95])).round(2).T.to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("running", type=Path)
    parser.add_argument("--score", action="store_true")
    arguments = parser.parse_args()
    measured = read_stances(arguments.running)
    measured_deg = np.concatenate([stances.fsa_deg for stances in measured])
    family = family_steps(measured, insoles_a_foot=INSOLES_A_FOOT, seed=0)
    if arguments.score:
        print_scores(family, measured, measured_deg)
    else:
        write_starter(family, measured_deg)


if __name__ == "__main__":
    main()
