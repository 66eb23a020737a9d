"""solekit's C and its peers', built alike and run on emulated Cortex-M and RISC-V cores."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import emlearn
import numpy as np
from compiler_cases import Case
from elftools.elf.elffile import ELFFile

from solekit_codegen import TARGETS, export
from solekit_codegen.toolchain.emulator import emulate
from solekit_codegen.toolchain.zig import BASE_ADDRESS, Image

_ARM = "arm-none-eabi-gcc --specs=nano.specs -mthumb"
# The compiler for each core, and the headers of its C library.
CORES = {
    "cortex-m0plus": (f"{_ARM} -mcpu=cortex-m0plus", "/usr/include/newlib"),
    "cortex-m4f": (
        f"{_ARM} -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
        "/usr/include/newlib",
    ),
    "rv32imc": (
        "riscv64-unknown-elf-gcc --specs=picolibc.specs -march=rv32imac -mabi=ilp32",
        "/usr/lib/picolibc/riscv64-unknown-elf/include",
    ),
}
FLAGS = ["-O2", "-ffunction-sections", "-fdata-sections", "-w", f"-I{emlearn.includedir}"]
LINKER_SCRIPT = f"""SECTIONS {{
    .text {BASE_ADDRESS} : {{ *(.text*) *(.rodata*) *(.srodata*) }}
    .data ALIGN(4096) : {{ *(.data*) *(.sdata*) }}
    .bss : {{ *(.bss*) *(.sbss*) *(COMMON) }}
    /DISCARD/ : {{ *(.ARM.exidx*) *(.eh_frame*) }}
}}"""


@dataclass(frozen=True)
class Cost:
    instructions: float
    flash_bytes: int
    errors: np.ndarray  # each row's largest: in a probability, or over the output's deviation


def our_source(case: Case) -> str:
    with TemporaryDirectory() as folder:
        export(case.estimator, case.X, folder, emulate=False)
        return Path(folder, "model.c").read_text().replace('#include "model.h"', "")


def measure(source: str, case: Case, core: str, compiler: str, n_rows: int) -> Cost:
    image, flash_bytes = _build(source, core, compiler)
    rows, expected = np.linspace(0, len(case.X) - 1, n_rows, dtype=int), case.expected
    run = emulate(image, TARGETS[core], case.X[rows], expected.shape[1])
    errors = np.abs(run.outputs - expected[rows]) / (1 if case.classifies else expected.std(axis=0))
    return Cost(run.instructions, flash_bytes, errors.max(axis=1))


def _build(source: str, core: str, compiler: str) -> tuple[Image, int]:
    """Whichever compiler is used, the libraries are gcc's."""
    gcc, headers, processor = CORES[core][0].split(), CORES[core][1], TARGETS[core]
    clang = [sys.executable, "-m", "ziglang", "cc", f"--target={processor.zig_target}"]
    clang += [f"-mcpu={processor.zig_cpu}", "-fomit-frame-pointer", "-fno-stack-protector"]
    clang += ["-fbuiltin", "-fshort-enums", "-fno-unwind-tables", "-isystem", headers]
    linking = [
        "-nostartfiles",
        "-Tlink.ld",
        "-Wl,--gc-sections,-z,noexecstack,-e,model_predict",
    ]
    with TemporaryDirectory() as folder:
        Path(folder, "model.c").write_text(source)
        Path(folder, "link.ld").write_text(LINKER_SCRIPT)
        compiling = gcc if compiler == "gcc" else clang
        subprocess.run(
            [*compiling, *FLAGS, "-c", "model.c", "-o", "model.o"], cwd=folder, check=True
        )
        subprocess.run([*gcc, *linking, "model.o", "-lm", "-o", "model"], cwd=folder, check=True)
        with Path(folder, "model").open("rb") as stream:
            elf, memory, flash_bytes = ELFFile(stream), b"", 0
            for section in elf.iter_sections():
                if section["sh_addr"]:
                    memory = memory.ljust(section["sh_addr"] - BASE_ADDRESS, b"\0") + section.data()
                    flash_bytes += section["sh_size"] if section.name != ".bss" else 0
            return Image(memory, elf["e_entry"]), flash_bytes
