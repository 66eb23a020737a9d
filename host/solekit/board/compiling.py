"""A model's code for a board. Compiling only translates: a model is made small in training."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from solekit.board.chips import CHIPS
from solekit.board.profile import load_profile
from solekit.board.roles import AnyModel, companion_files, load_any_model, tolerance
from solekit.errors import SolekitError
from solekit.outputs import staged_folder
from solekit.strike.model import AboutStrike
from solekit_codegen import ARCHITECTURES, BACKENDS, TARGETS, CodegenError, build_module, export
from solekit_codegen.toolchain.mpy import precompiled

FIRMWARE_HEAP_BYTES = 100_000  # with its machine code, and room to work in
# The error is measured on the typical rows only, so the rest of the tolerance is kept in hand.
_SHARE_OF_TOLERANCE = 0.4


class CompilingError(SolekitError):
    """The model could not be turned into code, or the toolchain failed."""


@dataclass(frozen=True)
class Compiled:
    backend: str
    target: str
    files: list[str]
    bytes: int
    ram_bytes: int  # of MicroPython's heap for a board or for Python; otherwise of the stack
    instructions: int | None
    max_error: float
    unit: str


def compile_model(
    model: AnyModel | str | Path,
    folder: str | Path,
    *,
    board: str = "pico",
    backend: str | None = None,
    force: bool = False,
) -> Compiled:
    """Write a model's source and, where there can be one, the module `model.mpy`.

    Args:
        model: A strike model or an aligner, its file, or "starter".
        folder: Where the files go, in place of those of an earlier call.
        board: A profile, whose memory the module must fit, or a bare target such as cortex-m4f.
        backend: c, python, m2cgen-c or m2cgen-python. By default, the fastest that works there.
        force: Replace files that solekit did not write, or that were changed since.

    Returns:
        The files' names, and the code's size, cost and largest error.
    """
    require_backend(backend)
    result = staged_folder(folder, "compiled model", inputs=[model, board], force=force)
    model = load_any_model(model)
    chip = None if board in TARGETS else CHIPS[load_profile(board).chip]
    target = chip.target if chip else board
    architecture = TARGETS[target].architecture
    backend = backend or best_backend(architecture)
    as_module = backend.endswith("python") or best_backend(architecture) == "c"

    with result as staged, _explained():
        arguments = (model.regressor, model.typical_inputs)
        report = export(*arguments, staged, backend, target, max_error=_budget(model))
        ram_bytes = report.ram_bytes
        if as_module:
            module, loaded = build_module(
                *arguments, backend, architecture, max_error=_budget(model)
            )
            (staged / "model.mpy").write_bytes(module)
            ram_bytes = loaded.ram_bytes if chip else ram_bytes
        if chip and ram_bytes > (room := chip.heap_bytes - FIRMWARE_HEAP_BYTES):
            cure = "Use the c or python back end, or t" if "m2cgen" in backend else "T"
            raise SolekitError(
                f"With the {backend} back end the model takes {ram_bytes:,} bytes of memory, and a "
                f"{board} has {room:,} beside the firmware. {cure}rain with --max-bytes at "
                f"{room / ram_bytes:.0%} of its present size."
            )
        for kind, content in companion_files(model).items():
            (staged / f"model.{kind}").write_bytes(content)
        files = sorted(file.name for file in staged.iterdir())
    unit = "deg" if isinstance(model.about, AboutStrike) else "mm"
    return Compiled(
        backend, target, files, report.bytes, ram_bytes, report.instructions, report.max_error, unit
    )


def compile_module(model: AnyModel, backend: str, architecture: str) -> bytes:
    with _explained():
        arguments = (model.regressor, model.typical_inputs, backend, architecture)
        return build_module(*arguments, max_error=_budget(model))[0]


@cache
def compile_firmware_module(source: Path, architecture: str) -> bytes:
    """Always on the host: the viper compiler in a board's own MicroPython may be faulty."""
    try:
        return precompiled(source.name, source.read_text(encoding="utf-8"), architecture)
    except SyntaxError as error:
        raise SolekitError(
            f"mpy-cross could not compile the firmware's {source.name}: "
            f"{error.msg or 'it did not run'}.",
            "Install it again, with `pip install --force-reinstall mpy-cross`.",
        ) from None


def best_backend(architecture: str) -> str:
    processor = ARCHITECTURES.get(architecture)
    return "c" if processor and processor.zig_target else "python"


def require_backend(backend: str | None) -> None:
    if backend and backend not in BACKENDS:
        raise SolekitError(f"There is no back end '{backend}'. Use {', '.join(BACKENDS)}.")


def _budget(model: AnyModel) -> float:
    return _SHARE_OF_TOLERANCE * tolerance(model)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CodegenError as error:
        raise CompilingError(" ".join(str(error).split())) from None
