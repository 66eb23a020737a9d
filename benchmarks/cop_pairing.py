"""How `cop` tells a trial's markers from another's: `python benchmarks/cop_pairing.py [SEED...]`.

All data are simulated, and the default seeds were not used to set the limits. Every trial is also
exported for OpenSim. The table goes in docs/results.md. The run fails if a true pair is refused.
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from solekit.align.apply import track_cop
from solekit.align.export import cop
from solekit.align.saved import aligner_in
from solekit.align.study import compare
from solekit.errors import SolekitError
from solekit.formats import read_insole, read_markers
from solekit.lab.manifest import read_lab
from solekit.simulation.lab import simulate_lab

FRESH_SEEDS = (201, 202)


def try_lab(folder: Path, counts: Counter[tuple[str, bool]], errors_s: list[float]) -> None:
    stored = compare(folder, methods="rigid").aligners
    lab = read_lab(folder)
    clocks = "with a trigger" if lab.started_together else "started by hand"
    for person in lab.participants:
        aligners = [aligner_in(m, name=name) for name, m in stored.items() if person.name in name]
        insoles = [read_insole(trial.insole[0]) for trial in person.trials if trial.insole]
        filmed = [read_markers(trial.markers) for trial in person.trials]
        for insole, markers in product(insoles, filmed):
            own = insole.name == markers.name
            kind = (
                "another repetition's"
                if insole.name[:-1] == markers.name[:-1]
                else "another task's"
            )
            case = f"{'its own' if own else kind}, {clocks}"
            try:
                if own:
                    track = cop(
                        insole, aligners, folder / "a.mot", markers=markers, vertical_only=True
                    )
                else:
                    track = track_cop(insole, aligners, markers=markers)
            except SolekitError:
                counts[case, False] += 1
                continue
            counts[case, True] += 1
            if own and track.sync and not lab.started_together:
                truth = pd.read_csv(folder / "truth" / f"{person.name}_{insole.name}.csv")
                true_s = insole.feet["left"].time_s[truth["insole_frame"].iloc[0]]
                errors_s.append(abs(track.sync.offset_s - float(true_s)))


def main() -> None:
    counts, errors_s = Counter[tuple[str, bool]](), []
    for seed, trigger in product([int(s) for s in sys.argv[1:]] or FRESH_SEEDS, (True, False)):
        with TemporaryDirectory() as folder:
            simulate_lab(folder, seed=seed, participants=3, trigger=trigger)
            try_lab(Path(folder), counts, errors_s)
    print("| Markers | Accepted | Refused |\n|---|---|---|")
    for case in dict.fromkeys(case for case, _ in counts):
        print(f"| {case} | {counts[case, True]} | {counts[case, False]} |")
    median_ms, worst_ms = 1000 * np.quantile(errors_s, [0.5, 1])
    print(f"\nOffsets from the motion are off by {median_ms:.0f} ms, and {worst_ms:.0f} at most.")
    sys.exit(any(case.startswith("its own") and not accepted for case, accepted in counts))


if __name__ == "__main__":
    main()
