"""The processors that code is built for, by their own names and by MicroPython's."""

from dataclasses import dataclass
from typing import TypeVar

from solekit_codegen.errors import CodegenError

T = TypeVar("T")


@dataclass(frozen=True)
class Processor:
    architecture: str  # MicroPython's name for it, as in `mpy-cross -march`
    mpy_code: int  # and its number in a .mpy header
    zig_target: str | None = None  # zig cannot build for Xtensa
    zig_cpu: str = "baseline"

    @property
    def is_board(self) -> bool:
        """Boards' MicroPython has single-precision floats; a PC's has doubles."""
        return self.architecture not in ("x86", "x64")


_SOFT_ARM, _HARD_ARM = "thumb-freestanding-eabi", "thumb-freestanding-eabihf"

ARCHITECTURES = {
    processor.architecture: processor
    for processor in (
        Processor("x86", 1, "x86-freestanding", "pentium4"),
        Processor("x64", 2, "x86_64-freestanding"),
        Processor("armv6m", 4, _SOFT_ARM, "cortex_m0plus"),
        Processor("armv7m", 5, _SOFT_ARM, "cortex_m3"),
        Processor("armv7em", 6, _SOFT_ARM, "cortex_m4"),
        Processor("armv7emsp", 7, _HARD_ARM, "cortex_m4+vfp4d16sp"),
        Processor("armv7emdp", 8, _HARD_ARM, "cortex_m7+fp_armv8d16"),
        Processor("xtensawin", 10),
        Processor("rv32imc", 11, "riscv32-freestanding", "generic_rv32+m+c"),
    )
}

TARGETS = {
    "cortex-m0plus": ARCHITECTURES["armv6m"],
    "cortex-m4f": ARCHITECTURES["armv7emsp"],
    "cortex-m33": Processor("armv7emsp", 7, _HARD_ARM, "cortex_m33+dsp+fp_armv8d16sp"),
    "rv32imc": ARCHITECTURES["rv32imc"],
    "xtensa": ARCHITECTURES["xtensawin"],
    "x64": ARCHITECTURES["x64"],
}

# A target for the c back end alone: it runs no MicroPython, and its doubles are floats.
AVR = Processor("avr", 0)


def look_up(name: str, known: dict[str, T], what: str) -> T:
    if name not in known:
        raise CodegenError(f"There is no {what} {name!r}. Choose from {', '.join(known)}.")
    return known[name]
