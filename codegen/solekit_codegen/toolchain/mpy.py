"""MicroPython modules in .mpy format 6.3, which versions 1.23 to 1.29 import."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

from solekit_codegen.description import Label
from solekit_codegen.errors import CodegenError
from solekit_codegen.toolchain.targets import Processor
from solekit_codegen.toolchain.xtensa import far_indices
from solekit_codegen.toolchain.zig import HERE, build_image

_NAMES = (b"model", b"predict", b"ValueError")  # native_module.c counts on this order
_CLASSIFIER_NAMES = (*_NAMES, b"classify", b"CLASSES")
_BYTECODE, _VIPER, _HAS_CHILDREN = 0, 2, 4
# Types of constant, from py/persistentcode.h. The loader puts MicroPython's functions in the first.
_RUNTIME_TABLE, _FALSE, _STR, _INT, _FLOAT, _TUPLE = 0, 2, 5, 7, 8, 10

# The module's body, with the opcodes of py/bc0.h.
_PRELUDE = b"\x00\x02\x00"  # one stack slot; one byte of line information: the function's name
_MAKE_FUNCTION, _LOAD_LABELS = b"\x32\x00", b"\x23\x01"  # from child 0; constant 1
_RETURN_NONE = b"\x51\x63"


def native_module(
    files: dict[str, str], processor: Processor, labels: tuple[Label, ...] = ()
) -> bytes:
    """A module whose `predict` is the `model_predict` of model.c and model.h, as machine code.

    With `labels`, it has `classify` and `CLASSES` too.
    """
    files = {**files, "glue.c": (HERE / "native_module.c").read_text()}
    code = build_image(files, processor, "entry", movable=True).code
    names, constants = _NAMES, [bytes([_RUNTIME_TABLE])]
    body = _PRELUDE + _MAKE_FUNCTION + _store(b"predict")
    if labels:
        names = _CLASSIFIER_NAMES
        constants.append(bytes([_TUPLE]) + _number(len(labels)) + b"".join(map(_constant, labels)))
        body += _MAKE_FUNCTION + _store(b"classify") + _LOAD_LABELS + _store(b"CLASSES")
    body += _RETURN_NONE
    return b"".join(
        [
            bytes([ord("M"), 6, processor.mpy_code << 2 | 3, 31]),  # 31 bits in a small integer
            _number(len(names)) + _number(len(constants)),
            *(_number(len(name) << 1) + name + b"\0" for name in names),
            *constants,
            _number(len(body) << 3 | _HAS_CHILDREN | _BYTECODE) + body + _number(1),
            _number(len(code) << 3 | _VIPER) + code + _number(0),  # no data, and no relocations
        ]
    )


def _store(name: bytes) -> bytes:
    return bytes([0x16, _CLASSIFIER_NAMES.index(name)])  # STORE_NAME


def _constant(label: Label) -> bytes:
    if isinstance(label, bool):
        return bytes([_FALSE + label])
    kind = _STR if isinstance(label, str) else _INT if isinstance(label, int) else _FLOAT
    text = str(label).encode()
    return bytes([kind]) + _number(len(text)) + text + b"\0" * (kind == _STR)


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
