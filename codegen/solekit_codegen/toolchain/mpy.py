"""MicroPython modules in .mpy format 6.3, which versions 1.23 to 1.29 import."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

from solekit_codegen.errors import CodegenError
from solekit_codegen.toolchain.targets import Processor
from solekit_codegen.toolchain.xtensa import far_indices
from solekit_codegen.toolchain.zig import HERE, build_image

_NAMES = (b"model", b"predict", b"ValueError")  # native_module.c counts on this order
_RUNTIME_TABLE = 0  # the type of constant that the loader replaces with MicroPython's functions
_BYTECODE, _VIPER, _HAS_CHILDREN = 0, 2, 4

# The module's body, `predict = <child 0>`, with the opcodes of py/bc0.h.
_BODY = bytes(
    [
        *(0x00, 0x02, 0x00),  # one stack slot; one byte of line information: the function's name
        *(0x32, 0),  # MAKE_FUNCTION from child 0
        *(0x16, _NAMES.index(b"predict")),  # STORE_NAME
        *(0x51, 0x63),  # LOAD_CONST_NONE, RETURN_VALUE
    ]
)


def native_module(files: dict[str, str], processor: Processor) -> bytes:
    """A module whose `predict` is the `model_predict` of model.c and model.h, as machine code."""
    files = {**files, "glue.c": (HERE / "native_module.c").read_text()}
    code = build_image(files, processor, "entry", movable=True).code
    return b"".join(
        [
            bytes([ord("M"), 6, processor.mpy_code << 2 | 3, 31]),  # 31 bits in a small integer
            _number(len(_NAMES)) + _number(1),
            *(_number(len(name) << 1) + name + b"\0" for name in _NAMES),
            bytes([_RUNTIME_TABLE]),
            _number(len(_BODY) << 3 | _HAS_CHILDREN | _BYTECODE) + _BODY + _number(1),
            _number(len(code) << 3 | _VIPER) + code + _number(0),  # no data, and no relocations
        ]
    )


def python_module(source: str, processor: Processor) -> bytes:
    try:
        return precompiled("model.py", source, processor.architecture, "-O3")
    except SyntaxError as error:
        raise CodegenError(
            f"MicroPython cannot compile this model ({error.msg.splitlines()[-1]}). "
            "Use the c back end, or a smaller model."
        ) from None


def precompiled(file_name: str, source: str, architecture: str, *options: str) -> bytes:
    """What mpy-cross makes of `source`. Its complaint is raised as a `SyntaxError`."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, file_name)
        path.write_text(source, encoding="utf-8")
        options += (f"-march={architecture}", "-X", f"heapsize={2_000_000 + 16 * len(source)}")
        process = mpy_cross.run(*options, file_name, cwd=scratch, stderr=subprocess.PIPE, text=True)
        _, complaint = process.communicate()
        if process.returncode:
            raise SyntaxError(complaint.strip())
        module = path.with_suffix(".mpy").read_bytes()
    if architecture == "xtensawin" and far_indices(module):
        raise SyntaxError(f"{file_name} has a constant index that mpy-cross gets wrong for Xtensa")
    return module


def _number(value: int) -> bytes:
    """Seven bits a byte, the highest first; the top bit says that more follow."""
    shifts = range((max(value.bit_length(), 1) - 1) // 7 * 7, -1, -7)
    return bytes(value >> shift & 0x7F | (0x80 if shift else 0) for shift in shifts)
