"""How fast long recordings are read: `python benchmarks/reading.py DATA`.

DATA is the folder of public data, with running/ and formats/, whose files are repeated to make
long ones. It needs 1 GB of scratch space, prints the table of docs/results.md, and fails if a
figure misses its target. Times are CPU seconds, the best of three.
"""

import argparse
import gzip
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from solekit.formats import read_insole

ROWS_AN_HOUR = 360_000
PEDAR_HEADER_LINES = 10


def cpu_s(work: Callable[[], object], *, repeats: int = 3) -> float:
    """The time of this process and of those that it starts."""

    def so_far() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    times_s = []
    for _ in range(repeats):
        start_s = so_far()
        work()
        times_s.append(so_far() - start_s)
    return min(times_s)


def write_long(path: Path, header: str, rows: Sequence[str], count: int, time_format: str) -> Path:
    """Repeat `rows`, which have no times, at 100 Hz."""
    with path.open("w") as file:
        file.write(header)
        for index, row in enumerate(islice(cycle(rows), count), start=1):
            file.write(f"{index / 100:{time_format}}{row}")
    return path


def running(data: Path, folder: Path, hours: int) -> Path:
    files = sorted((data / "running" / "recordings").iterdir())
    texts = [gzip.decompress(file.read_bytes()).decode().splitlines(True) for file in files]
    rows = [row[row.index(",") :] for text in texts for row in text[1:]]
    return write_long(folder / "run.csv", texts[0][0], rows, hours * ROWS_AN_HOUR, ".2f")


def pedar(data: Path, folder: Path, count: int) -> Path:
    lines = (data / "formats" / "pedar" / "walk_size_y_100hz.asc").read_text().splitlines()
    rows = [row[row.index("\t") :] + "\n" for row in lines[PEDAR_HEADER_LINES:]]
    return write_long(
        folder / "walk.asc", "\n".join([*lines[:PEDAR_HEADER_LINES], ""]), rows, count, "12.5f"
    )


def steps_s(path: Path, *, repeats: int = 3) -> float:
    command = [sys.executable, "-m", "solekit", "steps", str(path)]
    return cpu_s(lambda: subprocess.run(command, check=True, capture_output=True), repeats=repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        hour_s = steps_s(running(data, folder, 1))
        ten_hours_s = steps_s(running(data, folder, 10), repeats=1)
        tenth = pedar(data, folder, ROWS_AN_HOUR // 10)
        tenth_s = cpu_s(lambda: read_insole(tenth))
        hour = pedar(data, folder, ROWS_AN_HOUR)
        ours_s = cpu_s(lambda: read_insole(hour))
        pandas_s = cpu_s(
            lambda: pd.read_csv(hour, sep="\t", skiprows=PEDAR_HEADER_LINES, header=None)
        )

    rows = [
        ("`solekit steps`, an hour of two feet at 100 Hz", hour_s, "under 3 s", hour_s < 3),
        ("the same, ten hours", ten_hours_s, "about ten times that", ten_hours_s < 12 * hour_s),
        ("`pandas.read_csv`, the numbers of an hour of Pedar", pandas_s, "", True),
        (
            "`read_insole`, that hour in newtons",
            ours_s,
            "under 1.5 times pandas",
            ours_s < 1.5 * pandas_s,
        ),
        ("the same, six minutes", tenth_s, "about a tenth", ours_s < 13 * tenth_s),
    ]
    print("| Work | CPU time | Target |\n|---|---|---|")
    for work, time_s, target, met in rows:
        print(f"| {work} | {time_s:.2f} s | {target}{'' if met else ' **missed**'} |")
    sys.exit(not all(met for *_, met in rows))


if __name__ == "__main__":
    main()
