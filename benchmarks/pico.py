"""What the firmware costs on stock Pico firmware in an emulator: time awake, and time to a cue.

Usage: python benchmarks/pico.py ../shared STOCK_MICROPYTHON.uf2
It runs the feedback guide there, once with the starter model and once with an early one.
"""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import solekit

BATTERY_TARGET, LIVE_TARGET, EARLY_CUE_TARGET_MS = 0.04, 0.15, 80


def measure(shared: Path, uf2: Path, model: Path | str) -> tuple[list[float], list[float], str]:
    """The shares of time awake and the 95th percentiles of the cue's delay, without and with
    `live`; and the rest of the table's row."""
    command = [shared / "tools/pico/check.sh", sys.prefix, uf2, model]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "with the c back end" not in printed:
        sys.exit("The native module was given up.")

    def figures(pattern: str) -> list[str]:
        return re.findall(pattern, printed)

    awake = [float(share) for share in figures(r"awake_share: (\S+)")]
    cue_ms = [float(delay) for delay in figures(r"median_p95_max: \[\S+ \S+ (\S+),")]
    interrupt = float(figures(r"timer_irq_share: (\S+)")[0])
    heap = figures(r"(\S+) bytes of memory free")[0]
    return awake, cue_ms, f"{interrupt:.1%} | {figures(r'strike (.+) us')[0]} | {heap}"


def main(shared: Path, uf2: Path) -> None:
    print("| Model | Awake | Under `live` | To the sound, ms | Interrupt | Model, µs | Free heap |")
    print("|---|---|---|---|---|---|---|")
    missed = False
    with TemporaryDirectory() as scratch:
        early = Path(scratch, "early.model")
        solekit.train(shared / "data/running", early=True).model.save(early)
        for name, model in (("starter", "starter"), ("early", early)):
            (battery, live), cue_ms, rest = measure(shared, uf2, model)
            print(f"| {name} | {battery:.1%} | {live:.1%} | {max(cue_ms):.0f} | {rest} |")
            missed |= battery > BATTERY_TARGET or live > LIVE_TARGET
            missed |= name == "early" and max(cue_ms) > EARLY_CUE_TARGET_MS
    sys.exit("A target was missed." if missed else 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
