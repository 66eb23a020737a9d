"""Finds, in what mpy-cross has emitted, the Xtensa code that it gets wrong.

An instruction holds an index of up to 255. For any other constant index, mpy-cross 1.29 builds the
address in a register that is in use (py/asmxtensa.c): a load loses its pointer, and a store
overwrites the table of names. An index that is computed at run time compiles correctly.
"""

import re

from solekit_codegen.errors import CodegenError

# Each is a local variable, and beyond the 255th of those, the index wraps around without a word.
_MOST_OUTPUTS = 150


def require_few_outputs(outputs: int) -> None:
    if outputs > _MOST_OUTPUTS:
        raise CodegenError(
            f"The model has {outputs} outputs, and viper code for Xtensa can have {_MOST_OUTPUTS}. "
            "Split it, or use the m2cgen-python back end."
        )


def _any_of(values: list[int]) -> bytes:
    return b"[" + re.escape(bytes(values)) + b"]"


def _far_access(scratch: int, accesses: list[bytes], *, never_from: int) -> bytes:
    """A constant goes into `scratch`, a pointer is added, and one of `accesses` follows."""
    high = scratch << 4
    constant = [
        re.escape(bytes([high | 2])) + rb"[\xa0-\xaf].",  # MOVI
        re.escape(bytes([high | 1])) + b"..",  # L32R
        rb"[\x6c\x7c]" + _any_of([value << 4 | scratch for value in range(16)]),  # MOVI.N, negative
    ]
    pointers = [high | register for register in range(16) if register != never_from]
    add = re.escape(bytes([high | 0xA])) + _any_of(pointers)  # ADD.N
    return b"(?:" + b"|".join(constant) + b")" + add + b"(?:" + b"|".join(accesses) + b")"


_NAMES = 6  # the register that points at the table of names, which may rightly be long
_LOADS = [rb"\xa8\x0a", rb"\xa2[\x0a\x1a]\x00"]  # L32I.N, L8UI and L16UI, of a10 from a10
_STORES = [  # S32I.N, S8I and S16I, of any register at a6
    _any_of([register << 4 | 9 for register in range(16)]) + rb"\x06",
    _any_of([register << 4 | 2 for register in range(16)]) + rb"[\x46\x56]\x00",
]
_FAR_INDEX = re.compile(
    _far_access(10, _LOADS, never_from=_NAMES) + b"|" + _far_access(6, _STORES, never_from=_NAMES),
    re.DOTALL,
)


def far_indices(module: bytes) -> int:
    """How many loads and stores of an .mpy file for xtensawin have such an index."""
    return len(_FAR_INDEX.findall(module))
