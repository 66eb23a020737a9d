"""Time and peak memory of every command, on a small job and on one ten times its size.

Usage: python benchmarks/commands.py ../shared/data

Each runs once, as a user would run it, start-up included. Boards are virtual. Memory is the most
that the command and its workers held together. It prints the table of docs/results.md.
"""

import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil

from solekit.board.calibration_fit import POSES
from solekit.board.ports import new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.virtual_runner import VirtualRunner
from solekit.formats import read_insole
from solekit.simulation.lab import simulate_lab

SCALES = (1, 10)
GROWTH_LIMIT = 12  # for ten times the job, with some room for a noisy clock
Attend = Callable[[subprocess.Popen[str]], object]
Job = tuple[str, str, Attend | None]  # the command line, its size, and what a user does meanwhile


def measure(line: str, folder: Path, attend: Attend | None) -> tuple[float, float]:
    """Seconds, and megabytes."""
    command = [sys.executable, "-m", "solekit", *line.split()]
    output = subprocess.PIPE if attend else subprocess.DEVNULL
    streams: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": output,
        "stderr": subprocess.PIPE,
    }
    started, peak_bytes = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=folder, text=True, **streams) as process:
        watched = psutil.Process(process.pid)
        if attend:
            attend(process)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [watched, *watched.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
        if process.returncode:
            sys.exit(f"solekit {line} failed: {process.communicate()[1]}")
    return time.perf_counter() - started, peak_bytes / 1e6


def repeated(source: Path, destination: Path, times: int, period: float, separator: str) -> None:
    """A table played over and over, with its first column, the time, running on."""
    table = pd.read_csv(source, sep=separator)
    clock = table.columns[0]
    laps = (table.assign(**{clock: (table[clock] + lap * period).round(3)}) for lap in range(times))
    pd.concat(laps).to_csv(destination, sep=separator, index=False)


def host_jobs(data: Path, folder: Path, scale: int) -> Iterator[Job]:
    running = data / "running"
    repeated(running / "recordings/RBDS017_35.csv.gz", folder / "run.csv", 12 * scale, 30, ",")
    repeated(running / "raw/RBDS021runT25markers.txt.gz", folder / "markers.txt", scale, 30, "\t")
    repeated(running / "raw/RBDS021runT25forces.txt.gz", folder / "forces.txt", scale, 9000, "\t")
    simulate_lab(folder / "long", seed=77, participants=1, duration_s=15 * scale)
    minutes, runners = f"{6 * scale} min", f"{6 * scale} runners"
    trial, lift, seconds = "long/P01/LL_ASYM_1", f"{15 * scale} s", f"{30 * scale} s"
    standing = running / "raw/RBDS021static.txt.gz"
    lab_files = f"--markers markers.txt --plates forces.txt --standing {standing}"
    people = "person" if scale == 1 else "people"
    aligner = "aligned/aligners/P01_left_auto.model"
    for line, size in {
        f"simulate run -o runners --seed 77 --runners {6 * scale}": runners,
        f"simulate lab -o lab --seed 77 --participants {scale}": f"{scale} {people}",
        "inspect run.csv": minutes,
        "steps run.csv --model starter": minutes,
        f"sync {trial}.asc {trial}.c3d": lift,
        f"label {lab_files} --runner A -o mine": seconds,
        "train runners -o strike.model": runners,
        "evaluate starter runners": runners,
        "adapt starter runners -o adapted.model": runners,
        "study runners -o study --quick --augment jit --model svm": runners,
        "align lab -o aligned": f"{scale} {people}",
        f"cop {trial}.asc --aligner {aligner} --markers {trial}.c3d --started-together": lift,
        "report run.csv": minutes,
        "check run.csv --port sim --model strike.model": minutes,
    }.items():
        yield line, size, None


def board_jobs(folder: Path, scale: int) -> Iterator[Job]:
    forest = f"train runners -o forest.model --model rf --max-bytes {8000 * scale}"
    measure(forest, folder, None)
    yield "compile forest.model -o generated", f"a forest within {8 * scale} KB", None
    with new_virtual_board() as board:
        runner, port = VirtualRunner(board, load_profile("pico-4")), f"--port {board.port}"
        yield f"flash forest.model --profile pico-4 {port}", f"a forest within {8 * scale} KB", None

        def take_poses(process: subprocess.Popen[str]) -> None:
            assert process.stderr
            process.stderr.readline()
            for pose in POSES:
                process.stderr.readline()
                runner.take_pose(pose)
                print(file=process.stdin, flush=True)

        yield f"calibrate --runner A --body-mass 70 {port}", "", take_poses
        runner.play(np.zeros((10, 4))).wait()
        yield f"doctor --seconds 1 {port}", "", None
        yield f"start --runner A {port}", "", None
        runner.play(runner.forces_n(read_insole(folder / "run.csv"))).wait(timeout_s=900)
        yield f"download {port}", f"{6 * scale} min", None

    def stop_when_serving(process: subprocess.Popen[str]) -> None:
        assert process.stdout
        process.stdout.readline()
        process.send_signal(signal.SIGINT)

    yield "live run.csv", f"{6 * scale} min, until it serves", stop_when_serving
    if scale == 1:
        yield "board", "", stop_when_serving
        yield "demo", "", None
        yield "--help", "", None


def main(data: Path) -> None:
    results: dict[str, list[tuple[str, float, float]]] = {}
    for scale in SCALES:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for jobs in (host_jobs(data, folder, scale), board_jobs(folder, scale)):
                for line, size, attend in jobs:
                    name = " ".join(line.split()[: 1 + line.startswith("simulate")])
                    figures = (size, *measure(line, folder, attend))
                    print(name, *figures, file=sys.stderr)
                    if size or scale == 1:
                        results.setdefault(name, []).append(figures)

    print("| Command | Small | s | MB | Large | s | MB |\n|---|---|---|---|---|---|---|")
    for name, runs in results.items():
        cells = [f"{size} | {seconds:.1f} | {mb:.0f}" for size, seconds, mb in runs] + ["| |"]
        print(f"| `{name}` | {cells[0]} | {cells[1]} |")
    grew = [
        name
        for name, runs in results.items()
        if max(runs[-1][1] / runs[0][1], runs[-1][2] / max(runs[0][2], 1)) > GROWTH_LIMIT
    ]
    sys.exit(f"These grew faster than their jobs: {', '.join(grew)}" if grew else 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
