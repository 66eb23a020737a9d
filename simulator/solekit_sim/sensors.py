"""Force-sensing resistors in dividers, and the ADC that reads them, with their usual faults."""

from dataclasses import dataclass

import numpy as np

_COUNTS = 4095
_LOADED_N = 20
_CREEP_A_DECADE = 0.05
_CREEP_FROM_S = 0.01
# An RP2040 gives each of these codes for some eight counts' worth of voltage (erratum RP2040-E11).
_WIDE_CODES = np.array([512, 1536, 2560, 3584])
_WIDE_CODE_COUNTS = 8

# The lowest and highest that each chip's ADC reads, as shares of a supply of 3.3 V. A grounded
# Pico gives 10 to 20 counts, a classic ESP32 no less than 142 mV, and an S3 can stop at 3,076 mV.
ADC_RANGES = {
    "rp2040": (20 / _COUNTS, 1.0),
    "rp2350": (20 / _COUNTS, 1.0),
    "esp32": (142 / 3300, 3100 / 3300),
    "esp32s3": (10 / 3300, 3076 / 3300),
    "esp32c3": (10 / 3300, 2500 / 3300),
}


@dataclass(frozen=True, eq=False)
class Sensors:
    """One value a cell. Conductance, relative to the fixed resistor's, is a power of the force."""

    exponent: np.ndarray
    half_scale_n: np.ndarray  # the force that puts half the supply on the pin
    preload_n: np.ndarray
    rising: np.ndarray  # whether the cell is the divider's upper leg
    noise_counts: float = 2.0
    adc_range: tuple[float, float] = (0.0, 1.0)  # as shares of the supply

    @staticmethod
    def draw(cells: int, random: np.random.Generator, half_scale_n: float = 600) -> "Sensors":
        """Exponents of 0.75 to 1, gains within 30%, preloads up to 40 N, either way up."""
        exponent = random.uniform(0.75, 1.0, cells)
        return Sensors(
            exponent=exponent,
            half_scale_n=half_scale_n / random.uniform(0.7, 1.3, cells) ** (1 / exponent),
            preload_n=random.uniform(0, 40, cells),
            rising=random.random(cells) < 0.5,
        )

    def levels(
        self, force_n: np.ndarray, rate_hz: float, random: np.random.Generator
    ) -> np.ndarray:
        """What the ADC reads, on a scale of 16 bits, for frames x cells of force.

        A force of minus infinity is a cut wire, and plus infinity a short.
        """
        load_n = np.clip(force_n + self.preload_n, 0, 1e9)
        decades = np.log10(1 + _time_under_load_s(force_n, rate_hz) / _CREEP_FROM_S)
        conductance = (load_n / self.half_scale_n) ** self.exponent * (
            1 + _CREEP_A_DECADE * decades
        )
        share = np.where(self.rising, conductance, 1) / (1 + conductance)

        counts = _COUNTS * share + random.normal(0, self.noise_counts, share.shape)
        counts = np.clip(counts, *np.multiply(self.adc_range, _COUNTS))
        for code in _WIDE_CODES:
            counts[np.abs(counts - code) < _WIDE_CODE_COUNTS / 2] = code
        return np.rint(np.rint(counts) * (0xFFFF / _COUNTS)).astype(np.uint16)


def _time_under_load_s(force_n: np.ndarray, rate_hz: float) -> np.ndarray:
    frame = np.arange(len(force_n))[:, None]
    last_unloaded = np.maximum.accumulate(np.where(force_n > _LOADED_N, -1, frame), axis=0)
    return (frame - last_unloaded) / rate_hz
