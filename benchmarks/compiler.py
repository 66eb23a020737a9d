"""The compiler against its peers: `python benchmarks/compiler.py DATA`.

DATA is the folder of public data, with running/. It prints the tables of docs/results.md, and marks
each figure that misses its target. It needs Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi,
gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf.
"""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from compiler_cases import Case, cases, classifier_cases, data_sets
from compiler_chips import CORES, measure, our_source
from compiler_micropython import time_in_micropython
from compiler_peers import peer_sources
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from solekit_codegen import export

M0, M4, RV32 = CORES
CORE_NAMES = {M0: "M0+", M4: "M4F", RV32: "RV32"}
# On each core: times fewer instructions, and the share of the peer's flash.
CHIP_TARGETS = {
    "mlp": {M0: (25, 0.5), M4: (3, 0.5), RV32: (25, 1)},
    "svr": {M0: (100, 0.1), M4: (50, 0.1), RV32: (100, 1)},
    "forest": {M0: (2, 0.75), M4: (1.5, 0.75), RV32: (2, 1)},
}
CLASSIFIER_TARGETS = {
    "forest": {M0: (2, 1), RV32: (2, 1)},
    "boosted": {M0: (2, 1), RV32: (2, 1)},
    "mlp": {M0: (20, 1), RV32: (20, 1)},
}
# Times faster than m2cgen's Python: the python back end, and the c one.
MICROPYTHON_TARGETS = {"mlp": (20, 100), "svr": (20, 100), "forest": (2, 10)}
EXPORT_TARGET_S = 10
MORE_DATA = ("wine", "breast cancer")  # the regressors meet these only on RV32
MISSED = " **missed**"


def chip_row(case: Case, compiler: str, cores: tuple[str, ...], n_rows: int) -> list[str]:
    targets = (CLASSIFIER_TARGETS if case.classifies else CHIP_TARGETS)[case.family]
    ours, peers = our_source(case), peer_sources(case)
    speed_cells, flash_cells, error = [], [], 0.0
    peer_rows = 2 if case.family == "svr" else n_rows  # millions of instructions each
    for core in cores:
        speedup, flash_share = targets[core]
        our = measure(ours, case, core, compiler, n_rows)
        theirs = {form: measure(c, case, core, compiler, peer_rows) for form, c in peers.items()}
        if max(np.median(cost.errors) for cost in theirs.values()) > 0.05:
            sys.exit(f"A peer's results are wrong for {case.shape}, so its cost means nothing.")
        fastest = min(cost.instructions for cost in theirs.values())
        if case.family == "forest" and core == M4:
            fastest = theirs["loadable"].instructions
        smallest = min(cost.flash_bytes for cost in theirs.values())
        gain, share = fastest / our.instructions, our.flash_bytes / smallest
        speed_cells.append(
            f"{our.instructions:,.0f} / {fastest:,.0f} = {gain:.1f}x{MISSED * (gain < speedup)}"
        )
        flash_cells.append(
            f"{our.flash_bytes:,} / {smallest:,} = {share:.2f}{MISSED * (share > flash_share)}"
        )
        error = max(error, our.errors.max())
    error_cell = f"{error:.4f}" if case.classifies else f"{error:.2%}"
    return [case.shape, case.data, *speed_cells, *flash_cells, error_cell]


def chip_table(
    models: Iterable[Case], compiler: str, cores: tuple[str, ...], n_rows: int
) -> tuple[str, Iterator[list[str]]]:
    columns = (f"{CORE_NAMES[core]} {cost}" for cost in ("instructions", "flash") for core in cores)
    heading = " | ".join(["Model", "Data", *columns, "Error"])
    return heading, (chip_row(case, compiler, cores, n_rows) for case in models)


def micropython_row(case: Case) -> list[str]:
    timings = time_in_micropython(case)
    peer_us, peer_bytes = timings["peer"]
    cells = [case.shape, case.data, f"{peer_us:.1f}"]
    for backend, wanted in zip(("python", "c"), MICROPYTHON_TARGETS[case.family], strict=True):
        our_us, _ = timings[backend]
        cells.append(
            f"{our_us:.2f} = {peer_us / our_us:.0f}x{MISSED * (peer_us < wanted * our_us)}"
        )
    allocated = timings["python"][1] + timings["c"][1]
    return [*cells, f"{allocated} / {peer_bytes:,}{MISSED * (allocated > 0)}"]


def wide_row(case: Case) -> list[str]:
    """What a budget of 0.001% of the standard deviation costs."""
    spread = case.expected.std(axis=0)
    with TemporaryDirectory() as folder:
        m0, m4 = (
            export(case.estimator, case.X, folder, target=core, max_error=1e-5 * spread)
            for core in (M0, M4)
        )
    error = f"{np.max(m0.errors / spread):.5%}"
    return [case.shape, f"{m0.instructions:,}", f"{m4.instructions:,}", f"{m0.bytes:,}", error]


def export_rows(public_data: Path) -> Iterator[list[str]]:
    X, y = data_sets(public_data)["running"]
    X, y = X[:, :10], y[:, 0]
    svr = SVR()
    scaled_svr = make_pipeline(StandardScaler(), svr).fit(X, y)
    forest = RandomForestRegressor(100, random_state=0).fit(X, y)
    nodes = sum(member.tree_.node_count for member in forest.estimators_)
    for label, estimator in {
        f"SVR, {len(svr.support_):,} vectors": scaled_svr,
        f"100 full trees, {nodes:,} nodes": forest,
    }.items():
        for backend in ("c", "python"):
            with TemporaryDirectory() as folder:
                start = sum(os.times()[:4])  # CPU time, the compilers' included
                report = export(estimator, X, folder, backend)
                seconds = sum(os.times()[:4]) - start
            error = report.max_error / np.std(estimator.predict(X))
            took = f"{seconds:.1f}{MISSED * (seconds > EXPORT_TARGET_S)}"
            yield [label, backend, took, f"{report.bytes:,}", f"{error:.3%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    names = ["gcc", "clang", "rv32", "classifiers", "micropython", "wide", "export"]
    parser.add_argument("--only", choices=names)
    parser.add_argument("--family", choices=CHIP_TARGETS | CLASSIFIER_TARGETS)
    options = parser.parse_args()
    fitted = [case for case in cases(options.data) if options.family in (None, case.family)]
    # m2cgen's Python for a larger forest loads on no board, and takes minutes to compile.
    loadable = (
        case
        for case in cases(options.data, trees=20, depth=6)
        if options.family in (None, case.family) and case.data not in MORE_DATA
    )
    running = [case for case in fitted if case.data == "running"]
    classifiers = (c for c in classifier_cases(options.data) if options.family in (None, c.family))
    on_arm = [case for case in fitted if case.data not in MORE_DATA]
    tables = {
        "gcc": chip_table(on_arm, "gcc", (M0, M4), 200),
        "clang": chip_table(running, "clang", (M0, M4), 200),
        "rv32": chip_table(fitted, "gcc", (RV32,), 20),
        "classifiers": chip_table(classifiers, "gcc", (M0, RV32), 20),
        "micropython": (
            "Model | Data | m2cgen, us | `python`, us | `c`, us | Bytes allocated",
            map(micropython_row, loadable),
        ),
        "wide": (
            "Model | M0+ instructions | M4F instructions | Flash | Error",
            map(wide_row, running),
        ),
        "export": ("Model | Back end | CPU seconds | Flash | Error", export_rows(options.data)),
    }
    for name, (heading, rows) in tables.items():
        if options.only in (None, name):
            print(f"\n{name}\n\n| {heading} |\n{'|---' * (heading.count('|') + 1)}|")
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
