"""The `c` back end: an integer program as self-contained C99."""

from collections.abc import Iterator

import numpy as np

from solekit_codegen.backends.rendering import render
from solekit_codegen.backends.source import Source
from solekit_codegen.integer.program import Program
from solekit_codegen.integer.selection import table_of_picks

_LINE_WIDTH = 100


def write_c(program: Program, errors: np.ndarray, name: str) -> Source:
    context = {"backend": "c", "name": name, "model": program.model, "errors": errors}
    selection = program.model.selection
    code = render(
        "c/model.c.jinja",
        program=program,
        picks=table_of_picks(selection) if selection else None,
        table_sizes=[table.nbytes for stage in program.stages for table in stage.tables.values()],
        declare=_declare,
        **context,
    )
    values = sum(stage.n_outputs + stage.scratch_values for stage in program.stages)
    values += selection.n_outputs if selection else 0
    return Source({".c": code, ".h": render("header.h.jinja", **context)}, errors, 4 * values)


def _declare(name: str, table: np.ndarray, on_riscv: np.ndarray | None = None) -> str:
    """The definition of a table of numbers, or of records, whose type is then `name_t`."""
    if table.dtype.names is None:
        body = "\n".join(_lines(table, indent=4))
        return f"static const {table.dtype}_t {name}[{table.size}] IN_FLASH = {{\n{body}\n}};"
    members = "".join(_member(field, table.dtype[field]) for field in table.dtype.names)
    body = "\n".join(map(_record, table))
    if on_riscv is not None and not np.array_equal(on_riscv, table):
        body = "\n".join(["#if WALKS_IN_RISCV", *map(_record, on_riscv), "#else", body, "#endif"])
    return (
        f"typedef struct {{\n{members}}} {name}_t;\n\n"
        f"static const {name}_t {name}[{table.size}] IN_FLASH = {{\n{body}\n}};"
    )


def _member(name: str, dtype: np.dtype) -> str:
    length = f"[{dtype.shape[0]}]" if dtype.shape else ""
    read_in_pairs = name == "weights" and dtype.base == np.uint16
    return f"    {dtype.base}_t {name}{length}{' PAIR_ALIGNED' * read_in_pairs};\n"


def _record(record: np.void) -> str:
    fields = [np.asarray(field) for field in record.item()]
    texts = [f"{{{_numbers(field)}}}" if field.ndim else str(field) for field in fields]
    if len(line := f"    {{{', '.join(texts)}}},") <= _LINE_WIDTH:
        return line
    lines = ["    {"]
    for field, text in zip(fields, texts, strict=True):
        if len(line := f"        {text},") <= _LINE_WIDTH:
            lines.append(line)
        else:
            lines += ["        {", *_lines(field, indent=12), "        },"]
    return "\n".join([*lines, "    },"])


def _lines(numbers: np.ndarray, indent: int) -> Iterator[str]:
    widest = max(len(str(numbers.min())), len(str(numbers.max())))
    count = (_LINE_WIDTH - indent) // (widest + 2)
    for start in range(0, numbers.size, count):
        yield f"{' ' * indent}{_numbers(numbers[start : start + count])},"


def _numbers(numbers: np.ndarray) -> str:
    return ", ".join(map(str, numbers.tolist()))
