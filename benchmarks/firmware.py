"""What the firmware costs on a 32-bit MicroPython: instructions, by callgrind, and heap.

Usage: python benchmarks/firmware.py ../shared/data/running
It needs the x86 MicroPython and valgrind that `make test-full` fetches.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from solekit.board.bundle import build_bundle
from solekit.board.compiling import compile_firmware_module
from solekit.board.profile import Profile, load_profile
from solekit.board.selftest import nominal_settings
from solekit.board.settings import Session
from solekit.formats import read_insole
from solekit.recordings import InsoleRecording
from solekit.strike import starter_model

HERE = Path(__file__).resolve().parent
ROOT = Path(sys.prefix) / "micropython32/i386/usr"
LIBRARIES = ROOT / "lib/i386-linux-gnu"
MICROPYTHON = [LIBRARIES / "ld-linux.so.2", "--library-path", LIBRARIES, ROOT / "bin/micropython"]
SAMPLES = 2000
BATCH = 3  # the samples that are worked through along with the last of a step
TARGETS = {"pico-4": 10_000, "sixteen-cells": 60_000}
CUE_TARGET, HEAP_TARGET_BYTES = 300_000, 80 * 1024


def write_slot(
    folder: Path, profile: Profile, recording: InsoleRecording, architecture: str
) -> None:
    bundle = build_bundle(
        {"strike": starter_model()}, profile, backend="c", architecture=architecture, virtual=True
    )
    for name, content in bundle.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    loop = compile_firmware_module(HERE / "onboard/firmware_loop.py", architecture)
    (folder / "firmware_loop.mpy").write_bytes(loop)
    settings = nominal_settings(profile.wiring())
    every_step_cued = Session(runner="self-test", band_deg=(80, 90), relative=False)
    settings = settings.model_copy(update={"session": every_step_cued})
    (folder / "settings.json").write_text(settings.model_dump_json())

    for number, imu in enumerate(recording.imu.values()):
        counts = np.hstack([2047 * imu.acc_g, 16.38 * imu.gyro_dps])
        counts.astype(">i2").tofile(folder / f"imu{number}.bin")

    weights = profile.insole.zone_weights
    spread = (weights / weights.sum(axis=0)).T
    force_n = (
        np.hstack([foot.zones_n[: SAMPLES + 100] @ spread for foot in recording.feet.values()]) + 5
    )
    force_n = force_n[:, profile.wiring()["scan_order"]]
    readings = 0xFFFF * force_n / (force_n + 600) + np.random.default_rng(0).normal(
        0, 32, force_n.shape
    )
    np.repeat(readings, profile.oversampling, axis=1).astype("<u2").tofile(folder / "readings.bin")


def count(folder: Path, samples: int, mode: str) -> tuple[int, dict[str, Any]]:
    """The instructions of a whole run, and what it printed."""
    script = ["-c", "import firmware_loop", folder, str(samples), mode]
    tools = ROOT / "libexec/valgrind"
    valgrind = [
        tools / "callgrind-x86-linux",
        "--tool=callgrind",
        f"--callgrind-out-file={folder}/c",
    ]
    environment = os.environ | {
        "VALGRIND_LIB": str(tools),
        "VALGRIND_LAUNCHER": str(ROOT / "bin/valgrind"),
    }
    idle, held_open = os.pipe()  # a console on which nothing arrives
    command = [*valgrind, *MICROPYTHON, "-X", "heapsize=700K", *script]
    done = subprocess.run(
        command, stdin=idle, cwd=folder, env=environment, capture_output=True, text=True, check=True
    )
    os.close(idle)
    os.close(held_open)
    printed = done.stdout[done.stdout.rindex("{") :]
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0]), json.loads(printed)


def machine_code_bytes(profile: Profile, modules: list[str]) -> int:
    """A board keeps machine code in its heap, and the Unix port outside it.

    This is the whole size, for a Pico, of each loaded module that has any: an upper bound.
    """
    models = {"strike": starter_model()}
    files = build_bundle(models, profile, backend="c", architecture="armv6m", virtual=True).files
    loaded = [files.get(module.replace(".", "/") + ".mpy") for module in modules]
    return sum(len(content) for content in loaded if content and content[2] >> 2)


def main(data: Path) -> None:
    from imu_accuracy import simulated

    recording = read_insole(data / "recordings" / "RBDS011_35.csv.gz")
    print("| Profile | A sample | Calls on hardware | To the cue | All, a second | Heap | Code |")
    print("|---|---|---|---|---|---|---|")
    missed, without_imu = False, 0
    for profile in map(load_profile, ["pico-4", HERE / "sixteen-cells.toml"]):
        with TemporaryDirectory() as scratch:
            write_slot(folder := Path(scratch), profile, recording, "x86")
            start, _ = count(folder, 0, "samples")
            hardware, sampling, cueing = (
                count(folder, SAMPLES, mode)[0] for mode in ("hardware", "samples", "cues")
            )
            everything, printed = count(folder, SAMPLES, "all")
        a_sample, on_hardware = (sampling - hardware) // SAMPLES, (hardware - start) // SAMPLES
        to_cue = (cueing - sampling) // printed["steps"] + BATCH * (a_sample + on_hardware)
        a_second = (everything - start) * profile.rate_hz // SAMPLES
        heap, code = printed["heap_bytes"], machine_code_bytes(profile, printed["modules"])
        figures = (a_sample, on_hardware, to_cue, a_second, heap, code)
        print(f"| {profile.name} | {' | '.join(f'{figure:,}' for figure in figures)} |")
        missed |= a_sample > TARGETS[profile.name]
        missed |= profile.name == "pico-4" and (to_cue > CUE_TARGET or heap > HEAP_TARGET_BYTES)
        if profile.name == "pico-4":
            without_imu = a_second

    labels = pd.read_csv(data / "labels.csv").query("recording == @recording.name")
    with TemporaryDirectory() as scratch:
        moving = simulated(data, recording.name, labels, seed=1, rate_hz=1000 / 9)
        write_slot(folder := Path(scratch), load_profile("pico-4-imu"), moving, "x86")
        (start, _), (everything, printed) = (count(folder, each, "all") for each in (0, SAMPLES))
    with_imu = (everything - start) * 100 // SAMPLES
    print(f"| pico-4-imu | | | | {with_imu:,} | {printed['heap_bytes']:,} | |")
    missed |= not all(printed["imu"]) or with_imu > 2 * without_imu
    sys.exit("A target was missed." if missed else 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
