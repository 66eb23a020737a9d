"""Exercises a newly flashed slot before it is put to use. The host judges the answers."""

import binascii
import gc
import time
from array import array

from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING

if TYPE_CHECKING:
    from solekit_device.installation import Json

_TIMED_SAMPLES = 8


def steps_checksum(period_us: int, features: str) -> int:
    """Of the steps and features of a made-up run. The host works out the same with this code."""
    meter, found = StrikeMeter(period_us, features), []
    foot = meter.follow(0, lambda step: found.append(meter.message(step)))
    for sample in range(1_000):
        stride, k = divmod(sample, 100)
        load_cn = max(0, (k - 40) * (90 + stride - k)) * 250
        heel_cn = load_cn * max(0, 55 + 2 * stride - k) // 35
        foot.feed(array("i", (7_000 * (sample > 0), heel_cn + 300, load_cn - heel_cn - 200)), 1)
    return binascii.crc32(b"".join(found)) if found else -1


def predictions(module: str, rows: "list[str]", outputs: int) -> "tuple[list[str], int]":
    """A model's answers and its microseconds a call. Rows are float32 in hexadecimal, both ways."""
    predict, answers, elapsed_us = __import__(module).predict, [], 0
    for row in rows:
        x, y = array("f", binascii.unhexlify(row)), array("f", bytes(4 * outputs))
        started_us = time.ticks_us()
        predict(x, y)
        elapsed_us += time.ticks_diff(time.ticks_us(), started_us)
        answers.append(binascii.hexlify(bytes(y)).decode())
    return answers, elapsed_us // len(rows)


def rehearse(slot: str, settings: "Json") -> "tuple[int | None, int]":
    """Set the whole firmware up. Gives the microseconds a sample, and the heap that is left."""
    from solekit_device.app import App
    from solekit_device.installation import read_json
    from solekit_device.wearable.sampler import PERIOD_US

    device, sample_us = App(slot, read_json(slot + "/manifest.json"), settings).device, None
    gc.threshold(-1)
    if device:
        device.start()
        device.stop()
        durations_us = []
        for _ in range(_TIMED_SAMPLES):
            device.sampler.sample(None)  # only one that comes a period after another counts
            time.sleep_us(device.sampler.memory[PERIOD_US])
            started_us = time.ticks_us()
            device.sampler.sample(None)
            device.work(0)
            durations_us.append(time.ticks_diff(time.ticks_us(), started_us))
        sample_us = sorted(durations_us)[_TIMED_SAMPLES // 2]
    gc.collect()
    return sample_us, gc.mem_free()
