"""What viper code needs in order to run on a board and under CPython alike.

MicroPython's compiler knows `const`, the pointers and `@micropython.viper` by their spelling,
so a board never calls their stand-ins. Viper refuses `-> None`, so its procedures say `-> object`.
Fetching an imported constant is slow, so a few are repeated, each marked "copied from" its module.

`@micropython.native` marks what is called often and needs over 11 words of stack. As bytecode, it
would get them from the heap, and freeing them sends the next allocation searching from there.

To give the same bits everywhere, viper code keeps three rules:

- Every value stays within 31 bits, and every intermediate within 32.
- What is read through `ptr32` is never negative, as a 64-bit MicroPython reads it unsigned.
- A pointer's constant index is below 256. mpy-cross 1.29 gets larger ones wrong for Xtensa.
"""

from array import array

TYPE_CHECKING = False  # a board has no `typing`, and type checkers go by the name
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")


def words(count: int) -> "array[int]":
    """A zeroed array of 32-bit integers."""
    return array("i", bytes(4 * count))


def const(value: int) -> int:
    return value


def ptr32(buffer: "Any") -> "array[int]":
    return buffer


ptr8 = ptr16 = ptr32


class micropython:  # noqa: N801 - the compiler needs this spelling
    @staticmethod
    def viper(function: "T") -> "T":
        return function

    native = viper
