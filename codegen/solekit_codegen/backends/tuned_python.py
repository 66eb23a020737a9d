"""The `python` back end: an integer program as MicroPython viper code.

Viper loads are unsigned, and its words have 32 bits on a board but 64 on a PC. So a signed number
is stored with half its range added, and taking that off again is right at either width.
"""

import re
from dataclasses import dataclass

import numpy as np

from solekit_codegen.backends.rendering import render
from solekit_codegen.backends.source import Source
from solekit_codegen.integer.program import Program
from solekit_codegen.integer.selection import table_of_picks

_BYTES_A_LINE = 23
_CONSTANT_INDEX = re.compile(r"(?<=[\w)])\[(\d+)\]")
_LARGEST_CONSTANT_INDEX = 255  # see `toolchain.xtensa`


@dataclass(frozen=True)
class Column:
    """Where one field of a table lies in a record, and how viper reads it."""

    dtype: np.dtype
    offset: int

    @property
    def size(self) -> int:
        return self.dtype.itemsize

    def stored(self, address: str, index: int | str = 0) -> str:
        """The expression for element `index` of the record at `address`, as it is stored."""
        first = self.offset // self.size
        if isinstance(index, int):
            index += first
        elif first:
            index = f"{index} + {first}"
        return f"ptr{8 * self.size}({address})[{index}]"

    def read(self, address: str, index: int | str = 0) -> str:
        """The expression for its true value. `top` is the templates' name for 2 ** 31."""
        if self.dtype.kind == "u":
            return self.stored(address, index)
        return f"({self.stored(address, index)} - {'top' if self.size == 4 else 32768})"


@dataclass(frozen=True)
class Table:
    start: int  # in bytes, as are the next two
    stride: int
    size: int
    columns: dict[str, Column]  # a table of plain numbers has one, called "value"

    def __getitem__(self, field: str) -> Column:
        return self.columns[field]


@dataclass(frozen=True)
class Placement:
    """A stage's name, its tables, and where its values lie in the working array."""

    name: str
    tables: dict[str, Table]
    source: int
    scratch: int
    out: int


def write_python(program: Program, errors: np.ndarray, *, for_cpython_too: bool) -> Source:
    packed, placements = bytearray(), {}
    used = program.model.n_inputs + program.model.n_outputs  # the working array starts with x and y
    picks, first_source = None, 0
    if selection := program.model.selection:
        picks, first_source = _pack(table_of_picks(selection), packed), used
        used += selection.n_outputs
    for chain in program.chains:
        source = first_source
        for stage in chain.stages:
            tables = {name: _pack(table, packed) for name, table in stage.tables.items()}
            out = used + stage.scratch_values
            name = f"_{stage.template}{len(placements)}"
            placements[stage] = Placement(name, tables, source, used, out)
            source, used = out, out + stage.n_outputs
    code = render(
        "viper/model.py.jinja",
        backend="python",
        program=program,
        model=program.model,
        errors=errors,
        placements=placements,
        picks=picks,
        table_lines=_literal_lines(packed),
        working_values=used,
        for_cpython_too=for_cpython_too,
    )
    return Source({".py": _compute_far_indices(code)}, errors, 4 * used)


def _compute_far_indices(code: str) -> str:
    """Viper does not fold `int(0) + n`, so it treats that as it does a variable."""

    def index(found: re.Match[str]) -> str:
        return found[0] if int(found[1]) <= _LARGEST_CONSTANT_INDEX else f"[int(0) + {found[1]}]"

    return _CONSTANT_INDEX.sub(index, code)


def _pack(table: np.ndarray, packed: bytearray) -> Table:
    """Append `table` to `packed`, keeping the next one aligned."""
    fields = table if table.dtype.names else table.view([("value", table.dtype)])
    stored = np.zeros(fields.shape, fields.dtype)  # a copy would leave its padding to chance
    columns = {}
    for name, (field, offset, *_) in (stored.dtype.fields or {}).items():
        columns[name] = Column(field.base, offset)
        stored[name] = fields[name]
        if field.base.kind == "i":
            stored[name] ^= np.iinfo(field.base).min
    start = len(packed)
    packed += stored.tobytes() + bytes(-stored.nbytes % 4)
    return Table(start, stored.itemsize, stored.nbytes, columns)


def _literal_lines(packed: bytearray) -> list[str]:
    text, width = "\\x" + packed.hex(" ").replace(" ", "\\x"), 4 * _BYTES_A_LINE
    return [text[start : start + width] for start in range(0, len(text), width)]
