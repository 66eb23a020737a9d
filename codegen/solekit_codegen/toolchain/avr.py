"""The size of C on an 8-bit AVR. That takes avr-gcc, as zig has no library for it."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile

from solekit_codegen.errors import CodegenError

# As the Arduino IDE builds, for a chip with room to spare. There is no start-up code.
_FLAGS = ["-mmcu=atmega1284p", "-Os", "-nostartfiles"]


def flash_bytes(files: dict[str, str]) -> int:
    """Of the `.c` among `files`, a text for each name, with the library routines that it calls."""
    if not (compiler := shutil.which("avr-gcc")):
        raise CodegenError(
            "Measuring for an AVR needs avr-gcc on the PATH: install gcc-avr and avr-libc. Or "
            "leave the target out, as the C is the same for all."
        )
    with TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        sources = [name for name in files if name.endswith(".c")]
        command = [compiler, *_FLAGS, *sources, "-o", "image"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise CodegenError(f"avr-gcc could not build the model: {done.stderr.strip()[:400]}")
        with Path(folder, "image").open("rb") as stream:
            return sum(part["p_filesz"] for part in ELFFile(stream).iter_segments("PT_LOAD"))
