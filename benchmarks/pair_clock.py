"""How well the logs of a pair of boards are put on one clock, on real runners' landings.

    python benchmarks/pair_clock.py ../shared/data/running

Each recording's right foot gets a clock of its own, and misses its first strides.
"""

import sys
from itertools import permutations

import numpy as np

from solekit.datasets import Dataset, read_dataset
from solekit.gait.angles import firmware_angles
from solekit.recordings import SIDES
from solekit.runs.pair_clock import Clock, match_landings
from solekit.strike import starter_model

OWN_CLOCK = Clock(offset_s=40, rate=1.0001)
LATE_STRIDES = 7


def main(folder: str) -> None:
    dataset, model, landings_s = read_dataset(folder), starter_model(), []
    assert isinstance(dataset, Dataset)
    for name in dataset.files:
        steps = firmware_angles(dataset.recording(name), model)
        landings_s.append([steps["contact_time_s"][steps["side"] == s].to_numpy() for s in SIDES])

    errors_s = np.array(
        [
            np.abs(match.clock(OWN_CLOCK(right_s)) - right_s).max()
            for left_s, right_s in landings_s
            if (match := match_landings(left_s, OWN_CLOCK(right_s[LATE_STRIDES:])))
        ]
    )
    near_s = errors_s[errors_s < 0.2]
    print(
        f"Merged {len(errors_s)} of {len(landings_s)} runs. {len(near_s)} are in the right stride, "
        f"off by {1000 * np.median(near_s):.0f} ms (median) to {1000 * near_s.max():.0f} ms."
    )
    strangers = list(permutations(landings_s, 2))[::7]
    taken = sum(bool(match_landings(one[0], other[1])) for one, other in strangers)
    print(f"Of {len(strangers)} pairs of feet from different runs, {taken} were taken for one.")


if __name__ == "__main__":
    main(sys.argv[1])
