"""Train a classifier of strike type on simulated runners, compile it, and check it on a board.

    python strike_type.py [PORT]

It writes `generated/strike.c` and `strike.h`. Without a port, the board is a virtual one.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import solekit
from solekit.gait.strike_classes import strike_class
from solekit.strike.examples import gather_examples
from solekit.testing.estimators import check_estimator
from solekit_codegen import export

RUNNERS, HELD_OUT = 12, 3


def main(port: str = "sim") -> None:
    with TemporaryDirectory() as scratch:
        solekit.simulate_runners(folder := Path(scratch, "runners"), runners=RUNNERS, duration_s=6)
        steps = gather_examples(folder, features="moore")
    X, strike_type = steps.features, np.asarray(strike_class(steps.fsa_deg))
    new = np.isin(steps.runner, np.unique(steps.runner)[-HELD_OUT:])  # runners, and not just steps
    forest = RandomForestClassifier(20, max_depth=6, random_state=0)
    forest.fit(X[~new], strike_type[~new])

    report = export(forest, X[~new], "generated", name="strike", target="cortex-m0plus")
    print(f"generated/strike.c tells {', '.join(map(str, report.classes))} apart.")
    print(f"It takes {report.bytes:,} bytes and {report.instructions:,} emulated instructions.")

    parity = check_estimator(forest, X[~new], port, rows=X[new])
    print(f"On the {parity.provenance['board']}: {parity.diagnosis()}")
    right = np.mean(parity.classes == strike_type[new])
    print(f"It gives the true class for {right:.0%} of {HELD_OUT} new simulated runners' steps.")
    sys.exit(not parity.passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
