"""Cross-compiling C to a flat image, with the zig that comes in a wheel."""

import os
import subprocess
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile

from solekit_codegen.errors import CodegenError
from solekit_codegen.toolchain.targets import Processor

HERE = Path(__file__).parent
BASE_ADDRESS = 0x1000_0000
_OTHER_ADDRESS = 0x2004_5100
_FLAGS = [
    "-O2",
    "-g0",
    "-fPIC",
    "-fvisibility=hidden",
    "-ffreestanding",
    "-ffp-contract=off",
    "-ffunction-sections",
    "-fdata-sections",
    "-fomit-frame-pointer",
    "-fno-stack-protector",
    "-fno-unwind-tables",
    "-fno-asynchronous-unwind-tables",
]


@dataclass(frozen=True)
class Image:
    """Code and constants, linked for `BASE_ADDRESS`."""

    code: bytes
    entry: int


def build_image(
    files: dict[str, str], processor: Processor, entry: str, *, movable: bool = False
) -> Image:
    """Compile the `.c` among `files`, a text for each name. A `movable` image runs anywhere."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in {"math.h": (HERE / "math.h").read_text(), **files}.items():
            (folder / name).write_text(text, encoding="utf-8")
        sources = [name for name in files if name.endswith(".c")]
        for name in sources:
            _zig(folder, processor, *_FLAGS, "-I.", "-c", name, "-o", f"{name}.o")
        # Building zig's runtime takes seconds the first time, and integer code needs none of it.
        runtime = [] if any("<math.h>" in text for text in files.values()) else ["-nostdlib"]
        arguments = [*runtime, f"-Wl,-e,{entry}", *(f"{name}.o" for name in sources)]
        image = _link(folder, processor, arguments, BASE_ADDRESS)
        if movable and image.code != _link(folder, processor, arguments, _OTHER_ADDRESS).code:
            raise CodegenError(
                f"The code for {processor.architecture} depends on its address, so MicroPython "
                "could not load it. Use the python back end."
            )
        return image


def find_zig() -> Path:
    """The program itself, as starting Python for `-m ziglang` takes longer than a link."""
    package = find_spec("ziglang")
    if not package or not package.origin:
        raise FileNotFoundError("the ziglang package is not installed")
    return Path(package.origin).with_name("zig")


def read_image(elf_file: Path) -> Image:
    with elf_file.open("rb") as stream:
        elf = ELFFile(stream)
        (section,) = (each for each in elf.iter_sections() if each["sh_addr"] and each["sh_size"])
        return Image(section.data(), elf["e_entry"])


def _link(folder: Path, processor: Processor, arguments: list[str], address: int) -> Image:
    script = folder / f"{address:x}.ld"
    script.write_text((HERE / "image.ld").read_text().replace("BASE_ADDRESS", hex(address)))
    _zig(
        folder,
        processor,
        "-O2",
        "-s",
        "-fPIC",
        *arguments,
        f"-Wl,-T,{script.name}",
        "-Wl,--gc-sections",
        "-o",
        "image",
    )
    return read_image(folder / "image")


def _zig(folder: Path, processor: Processor, *arguments: str) -> None:
    target = [f"--target={processor.zig_target}", f"-mcpu={processor.zig_cpu}"]
    # The user's cache keeps zig's runtime, and not every model that was ever built.
    environment = {**os.environ, "ZIG_LOCAL_CACHE_DIR": str(folder / "cache")}
    failure = f"zig could not build for {processor.architecture}"
    try:
        command = [find_zig(), "cc", *target, *arguments]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise CodegenError(f"{failure}: {error}") from None
    if done.returncode:
        raise CodegenError(f"{failure}: {done.stderr.strip()[:400]}")
