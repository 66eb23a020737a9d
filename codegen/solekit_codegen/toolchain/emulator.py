"""Running `predict(x, y)` on an emulated processor. It counts instructions, not cycles."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import unicorn
from unicorn import arm_const, riscv_const, x86_const
from unicorn.unicorn_py3.unicorn import Uc

from solekit_codegen.toolchain.targets import Processor
from solekit_codegen.toolchain.zig import BASE_ADDRESS, Image

_RAM, _RAM_BYTES = 0x4000_0000, 1 << 22  # x, then y, and the stack at the far end
_STACK_TOP = _RAM + _RAM_BYTES - 64
_RETURN = BASE_ADDRESS - 0x1000
_UNTOUCHED = 0xA5

_ARM_MODELS = {
    "cortex_m0plus": arm_const.UC_CPU_ARM_CORTEX_M0,  # the same instructions
    "cortex_m4+vfp4d16sp": arm_const.UC_CPU_ARM_CORTEX_M4,
    "cortex_m33+dsp+fp_armv8d16sp": arm_const.UC_CPU_ARM_CORTEX_M33,
}


@dataclass(frozen=True, eq=False)
class Emulation:
    outputs: np.ndarray  # (rows, outputs)
    instructions: float  # the mean for a row
    stack_bytes: int


def emulate(image: Image, processor: Processor, rows: np.ndarray, n_outputs: int) -> Emulation:
    machine, (first, second, stack) = _machine(processor)
    machine.mem_map(_RETURN, BASE_ADDRESS - _RETURN + (len(image.code) | 0xFFF) + 1)
    machine.mem_write(BASE_ADDRESS, image.code)
    machine.mem_map(_RAM, _RAM_BYTES)
    y_address = _RAM + 4 * rows.shape[1]
    stack_end = y_address + 4 * n_outputs
    machine.mem_write(_RAM, bytes([_UNTOUCHED]) * _RAM_BYTES)

    visits: Counter[int] = Counter()

    def on_block(_machine: Uc, address: int, _size: int, _data: object) -> None:
        visits[address] += 1

    machine.hook_add(unicorn.UC_HOOK_BLOCK, on_block)
    outputs = np.empty((len(rows), n_outputs), np.float32)
    for x, y in zip(rows.astype(np.float32), outputs, strict=True):
        machine.mem_write(_RAM, x.tobytes())
        machine.reg_write(first, _RAM)
        machine.reg_write(second, y_address)
        _call(machine, processor, stack, image.entry)
        y[:] = np.frombuffer(machine.mem_read(y_address, y.nbytes), np.float32)

    lengths = {address: machine.ctl_request_cache(address)[1] for address in visits}
    instructions = sum(count * lengths[address] for address, count in visits.items())
    touched = np.frombuffer(machine.mem_read(stack_end, _STACK_TOP - stack_end), "B") != _UNTOUCHED
    stack_bytes = touched.size - int(touched.argmax()) if touched.any() else 0
    return Emulation(outputs, instructions / len(rows), stack_bytes)


def _machine(processor: Processor) -> tuple[Uc, tuple[int, int, int]]:
    """The machine, and its registers for two arguments and the stack."""
    if processor.architecture == "x64":
        registers = x86_const.UC_X86_REG_RDI, x86_const.UC_X86_REG_RSI, x86_const.UC_X86_REG_RSP
        return Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64), registers
    if processor.architecture == "rv32imc":
        registers = (
            riscv_const.UC_RISCV_REG_A0,
            riscv_const.UC_RISCV_REG_A1,
            riscv_const.UC_RISCV_REG_SP,
        )
        return Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32), registers
    machine = Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    machine.ctl_set_cpu_model(_ARM_MODELS[processor.zig_cpu])
    return machine, (arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1, arm_const.UC_ARM_REG_SP)


def _call(machine: Uc, processor: Processor, stack: int, entry: int) -> None:
    machine.reg_write(stack, _STACK_TOP)
    if processor.architecture == "x64":
        machine.reg_write(stack, _STACK_TOP - 8)
        machine.mem_write(_STACK_TOP - 8, _RETURN.to_bytes(8, "little"))
    elif processor.architecture == "rv32imc":
        machine.reg_write(riscv_const.UC_RISCV_REG_RA, _RETURN)
    else:
        machine.reg_write(arm_const.UC_ARM_REG_LR, _RETURN | 1)  # the low bit means Thumb
    machine.emu_start(entry, _RETURN)
