"""Errors of the aligners on simulated labs: python benchmarks/alignment_accuracy.py [SEED...]

The default seeds were not used while the aligners were developed. The table goes in
docs/results.md.
"""

import sys
from tempfile import TemporaryDirectory

import pandas as pd

from solekit.align.study import compare
from solekit.simulation.lab import simulate_lab

FRESH_SEEDS = (101, 102, 103, 104, 105)


def results_of(seed: int) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        simulate_lab(folder, seed=seed)
        comparison = compare(folder, methods="rigid,mfnn3,affine,auto", paper_split=True)
        return comparison.results.assign(seed=seed)


def main() -> None:
    results = pd.concat(map(results_of, [int(seed) for seed in sys.argv[1:]] or FRESH_SEEDS))
    for measure in ("rmse_ap_mm", "rmse_ml_mm"):
        table = results.pivot_table(measure, "method", "task", margins=True, sort=False)
        print(f"\nSimulated {measure}\n{table.drop('All').round(1)}")

    overall, asymmetric = (
        rows.pivot_table("rmse_ap_mm", "seed", "method")
        for rows in (results, results.query("task == 'LL_ASYM'"))
    )
    ratios = {
        "auto / rigid": overall["auto"] / overall["rigid"],
        "auto / mfnn3": overall["auto"] / overall["mfnn3"],
        "auto / rigid, LL_ASYM": asymmetric["auto"] / asymmetric["rigid"],
    }
    print(f"\nRatios of rmse_ap_mm; the targets are 0.7, 1 and 1\n{pd.DataFrame(ratios).round(3)}")


if __name__ == "__main__":
    main()
