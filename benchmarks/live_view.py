"""The live view's delay from board to page, and its memory over an hour of streaming.

    python benchmarks/live_view.py [--speed 10] [--minutes 60]

A simulated runner wears a virtual board. `solekit live` follows it and records, and Debian's
Chromium shows the page. The delay is measured in real time, and the hour at `--speed` times that.
The table goes in docs/results.md.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

from solekit.board.ports import connect, new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.virtual_runner import VirtualRunner
from solekit.formats import read_insole
from solekit.runs.logs import run_steps
from solekit.simulation.running import simulate_runners
from solekit_device import messages
from solekit_device.framing import Decoder

PERIOD_US = 10_000  # of the starter model

# A task that is queued in an animation frame runs once that frame is painted.
LISTEN = """
window.seen = { steps: 0, forces: 0, painted: {}, timing: true };
window.EventSource = class extends EventSource {
  constructor(url) {
    super(url);
    this.addEventListener("forces", () => seen.forces++);
    this.addEventListener("step", ({ data }) => {
      seen.steps++;
      const note = () => (seen.painted[JSON.parse(data).contact_time_s] = Date.now() / 1000);
      if (seen.timing) requestAnimationFrame(() => setTimeout(note));
    });
  }
};
"""


class Tap:
    """On the virtual board's cable, it notes when each step passes."""

    def __init__(self) -> None:
        self.passed: dict[bytes, float] = {}
        self._decoder = Decoder()

    def __call__(self, data: bytes) -> bytes:
        if not (data.startswith(b"~A") and data.endswith(b"\n")):  # the host's, which come whole
            for kind, payload in self._decoder.feed(data):
                if kind == messages.RUN_STEP:
                    self.passed[payload] = time.time()
        return data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=int, default=10)
    parser.add_argument("--minutes", type=int, default=60)
    options = parser.parse_args()

    with TemporaryDirectory() as scratch, new_virtual_board() as board, sync_playwright() as driver:
        folder = Path(scratch)
        simulate_runners(folder, runners=1, duration_s=60)
        runner = VirtualRunner(board, load_profile("pico-4"))
        runner.put_on()
        minute_n = runner.forces_n(read_insole(folder / "recordings" / "sim01_natural.csv.gz"))
        board.set_cable(tap := Tap())
        with serving(board.port, folder) as (server, url):
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.add_init_script(LISTEN)
            page.goto(url)
            page.wait_for_selector("[data-link=live]")
            cpu_before_s = sum(server.cpu_times()[:2])
            runner.play(minute_n, speed=1).wait()
            cpu_s = sum(server.cpu_times()[:2]) - cpu_before_s
            page.wait_for_timeout(500)
            print_delays(tap, page)
            print(f"The server takes {cpu_s / 60:.0%} of a core\n")

            print("minute   steps  frames  server MB  page heap MB  renderer MB  DOM nodes")
            for minute in range(options.minutes + 1):
                if minute % 10 == 0 or minute == options.minutes:
                    print_memory(minute, server, page)
                if minute < options.minutes:
                    runner.play(minute_n, speed=options.speed).wait()
            page.wait_for_timeout(500)
            shown = page.evaluate("seen.steps")
        rows = len(next(folder.glob("live_*.csv")).read_text().splitlines()) - 1
        with connect(board.port) as connected:
            steps = connected.status()["steps"]
        print(f"\nThe board counted {steps:,} steps: {shown:,} shown, {rows:,} recorded")


@contextmanager
def serving(port: str, folder: Path) -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "solekit", "live", "--port", port, "--json", "--record"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield psutil.Process(server.pid), json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def print_delays(tap: Tap, page: Page) -> None:
    painted = page.evaluate("seen.timing = false, seen.painted")
    painted = {float(contact_s): when for contact_s, when in painted.items()}
    delays_ms = [
        1000 * (painted[run_steps(row, PERIOD_US)["contact_time_s"].item()] - when)
        for row, when in tap.passed.items()
    ]
    median, p95, worst = np.percentile(delays_ms, [50, 95, 100])
    print(
        f"From the board to the painted page, {len(delays_ms)} steps: median {median:.0f} ms, "
        f"95% within {p95:.0f} ms, worst {worst:.0f} ms"
    )


def print_memory(minute: int, server: psutil.Process, page: Page) -> None:
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    heap_bytes = tools.send("Runtime.getHeapUsage")["usedSize"]
    nodes = tools.send("Memory.getDOMCounters")["nodes"]
    tools.detach()
    renderer_bytes = sum(
        process.memory_full_info().uss
        for process in psutil.Process().children(recursive=True)
        if "--type=renderer" in " ".join(process.cmdline())
    )
    steps, frames = page.evaluate("[seen.steps, seen.forces]")
    print(
        f"{minute:6} {steps:7,} {frames:7,} {server.memory_info().rss / 1e6:10.1f} "
        f"{heap_bytes / 1e6:13.2f} {renderer_bytes / 1e6:12.1f} {nodes:10,}",
        flush=True,
    )


if __name__ == "__main__":
    main()
