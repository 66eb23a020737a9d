"""Runs inside MicroPython: the firmware's own loop, on the cheapest stand-ins for hardware.

Arguments: a folder with a slot's files, settings.json and readings.bin; the number of samples;
and how much of the work to do:

    hardware   only the calls that a sample makes on the stand-ins
    samples    reading the cells, converting them, and following contacts: with the heap locked
    cues       and each step, as far as the start of its cue
    all        the whole program: with cues and the log, and no host

Prints the steps, the heap that the firmware took, and its modules.
"""

import gc
import json
import sys
import time
from array import array

import micropython

folder, samples, mode = sys.argv[1], int(sys.argv[2]), sys.argv[3]
sys.path.insert(0, folder)
with open(folder + "/readings.bin", "rb") as file:
    next_reading = iter(array("H", file.read())).__next__
now_us, interrupt_us = 0, 10_000
interrupt = type


class Pin:
    OUT, IN, PULL_DOWN, PULL_UP, OPEN_DRAIN = range(5)

    def __new__(cls, number: int, mode: int = OUT, pull: int = 0, value: int = 0) -> object:
        if pull == Pin.PULL_UP:
            return lambda: 1
        return bool if mode == Pin.IN or number == SYNC_LED_PIN else abs


class Converter:
    def __init__(self, *arguments: object, **options: object) -> None:
        self.read_u16, self.freq, self.duty_u16 = next_reading, abs, abs


class I2C:
    """An MPU-6050, whose samples are in imu0.bin or imu1.bin."""

    def __init__(self, number: int, **options: object) -> None:
        self._file, self._taken = open(f"{folder}/imu{number}.bin", "rb"), now_us // 9_000  # noqa: SIM115
        self._file.seek(12 * self._taken)

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        return b"\x68"

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        pass

    def readfrom_mem_into(self, address: int, register: int, buffer: bytearray) -> None:
        if register == 0x72:
            queued_bytes = 12 * (now_us // 9_000 - self._taken)
            buffer[0], buffer[1] = queued_bytes >> 8, queued_bytes & 255
        else:
            self._taken += self._file.readinto(buffer) // 12


def sleep_ms(duration_ms: int) -> None:
    global now_us, interrupt_us
    end_us = now_us + 1_000 * duration_ms
    while interrupt_us <= end_us:
        now_us = interrupt_us
        interrupt_us += 10_000
        interrupt(None)
    now_us = end_us


def ticks_us() -> int:
    return now_us


def ticks_ms() -> int:
    return now_us // 1_000


SYNC_LED_PIN = 12
ADC = PWM = Timer = Converter
ticks_add, ticks_diff, sleep_us = time.ticks_add, time.ticks_diff, abs


@micropython.viper
def hardware_calls(reads: int, switches: int) -> object:
    rest, now, trigger, read, cheap = sleep_ms, ticks_us, Pin(0, Pin.IN), next_reading, abs
    for sample in range(int(samples)):
        if sample % 5 == 0:  # fewer sleeps than the firmware's, so that too little is left out
            rest(50)
        now()
        trigger()
        for _ in range(reads):
            read()
        for _ in range(2 * switches - 1):  # a select pin, and the wait before all but the first
            cheap(True)


def main() -> None:
    global interrupt
    sys.modules["machine"] = sys.modules["time"] = sys.modules[__name__]
    gc.collect()
    before = gc.mem_alloc()
    from solekit_device.app import App
    from solekit_device.installation import read_json

    manifest = read_json(folder + "/manifest.json")
    app = App(folder, manifest, read_json(folder + "/settings.json"))
    gc.collect()
    heap_bytes, run = gc.mem_alloc() - before, app.device.run
    run.save = bool  # the flash memory is hardware too

    def hush(step: object) -> None:
        app.device.signaller.pattern = ()

    if mode == "hardware":
        cells = manifest["wiring"]["cells"]
        switches = len({cell["channel"] for cell in cells} - {None})
        hardware_calls(len(cells) * manifest["wiring"]["oversampling"], switches)
    else:
        interrupt, work = app.device.sampler.sample, app.device.work
        if mode != "all":
            feet = [app._meter.follow(side, hush, run.judge.on_angle) for side in (0, 1)]
            run._foot, run._other_foot = feet
        for foot in (run._foot, run._other_foot) if mode == "samples" else ():
            foot._detector._on_step, foot._detector._fill_step = type, lambda first, samples: None
        end_us = 10_000 * samples
        while mode == "all" and now_us < end_us:
            app.turn()
        if mode == "samples":
            micropython.heap_lock()
        while now_us < end_us:
            work(200)
        if mode == "samples":
            micropython.heap_unlock()
    modules = [name for name in sys.modules if name.startswith("solekit")]
    print(
        json.dumps(
            {
                "steps": run.judge.steps,
                "imu": [imu.meter.half_width_cdeg for imu in app.device.imus],
                "heap_bytes": heap_bytes,
                "modules": modules,
            }
        )
    )


main()
