"""The rows of numbers below a header. Every text format reads its body here."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solekit.files.fields import MISSING, SPACES, check_width, is_comment, split, to_numbers
from solekit.files.source import Source
from solekit.recordings import Floats

_MISSING_SPELLINGS = [*MISSING, *(word.upper() for word in MISSING), "NaN"]
_CLEAR_DECIMAL_COMMA = re.compile(r"(?<![\d,])0,\d|\d,(\d\d?|\d{4,})(?!\d)")


@dataclass(frozen=True)
class Body:
    """Where a file's numbers are, and how they are written."""

    first_line: int
    """Counted from 1."""
    separator: str
    width: int
    """The fields in a whole row."""
    ragged: bool = False
    """Whether the writer leaves out empty fields at the end of a row, or adds notes there."""


@dataclass(frozen=True, eq=False)
class Rows:
    values: Floats
    """Rows x columns, NaN for an empty field."""
    lines: NDArray[np.int64]
    """Each row's line in the file, for messages."""


def read_rows(
    source: Source,
    body: Body,
    *,
    columns: Sequence[int] | None = None,
    blocks: Iterable[str] | None = None,
    shortcut: Callable[[str], Floats | None] | None = None,
) -> Rows:
    """Read some `columns`, or all of them. Empty rows are left out.

    `blocks` replaces the file's own text from `body.first_line` on. A `shortcut` parses a block
    faster, one row a line, or returns None to leave it to the general parser.
    """
    check_width(source, body.width)
    columns = list(range(body.width) if columns is None else columns)
    values, lines, count = np.empty((0, len(columns))), [], 0
    for line, block in _numbered(source, body, blocks):
        numbers = shortcut(block) if shortcut else None
        if numbers is None:
            numbers = _parse(source, body, _checked(source, body, block, line), line, columns)
        filled = np.arange(len(numbers))
        if np.isnan(numbers[:, 0]).any():
            filled = filled[~np.isnan(numbers).all(axis=1)]
            numbers = numbers[filled]
        if count + len(filled) > len(values):  # in place, so that the numbers are in memory once
            values.resize((count + len(filled) + count // 8, len(columns)), refcheck=False)
        values[count : count + len(filled)] = numbers
        lines.append(line + filled)
        count += len(filled)
    if count == 0:
        raise source.error("there are no rows of data below the header. Export it again, whole.")
    return Rows(values[:count], np.concatenate(lines))


def read_text_column(source: Source, body: Body, column: int) -> pd.Series:
    """One column as text, indexed by line."""
    return pd.concat(
        _fields(body, _checked(source, body, block, line), line, [column]).iloc[:, 0]
        for line, block in _numbered(source, body, None)
    )


def _numbered(
    source: Source, body: Body, blocks: Iterable[str] | None
) -> Iterator[tuple[int, str]]:
    line = body.first_line
    for block in source.blocks(skip_lines=line - 1) if blocks is None else blocks:
        yield line, block
        line += block.count("\n")


def _checked(source: Source, body: Body, block: str, first_line: int) -> str:
    """The block with exactly `body.width` fields in each line, or an error about a line."""
    separator = "\t" if body.separator == SPACES else body.separator
    if body.separator == SPACES:
        block = "\n".join("\t".join(line.split()) for line in block.split("\n"))
    if block.endswith("\n") and "#" not in block and '"' not in block:
        characters = np.frombuffer(block.encode(), np.uint8)
        marks = characters[(characters == ord(separator)) | (characters == ord("\n"))]
        widths = np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1)
        if (widths == body.width).all() or (body.ragged and (widths >= body.width).all()):
            return block

    lines = block.removesuffix("\n").split("\n")
    for index, line in enumerate(lines):
        fields = line.count(separator) + 1
        if fields == body.width and "#" not in line and '"' not in line:
            continue
        filled = [] if is_comment(line) else split(line, separator)
        if '"' in line:
            fields -= sum(field.count(separator) for field in filled)
        unfinished = index == len(lines) - 1 and not block.endswith("\n")
        if filled and fields < body.width and (unfinished or not body.ragged):
            cause = "the file is cut short: its last row" if unfinished else "this row"
            raise source.error(
                f"{cause} has {fields} of {body.width} fields. Remove it, or export again.",
                line=first_line + index,
            )
        if len(filled) > body.width and not body.ragged:
            raise source.error(
                f"this row has {len(filled)} fields, and the table {body.width} columns. Check "
                "for a stray separator, or two rows run together.",
                line=first_line + index,
            )
        kept = [field.replace('"', "") for field in filled[: body.width]]
        quoted = [f'"{field}"' if separator in field else field for field in kept]
        lines[index] = separator.join(quoted + [""] * (body.width - len(kept)))
    return "\n".join(lines) + "\n"


def _parse(source: Source, body: Body, block: str, line: int, columns: list[int]) -> Floats:
    """Clean numbers go through pandas' C parser; the others are read field by field."""
    commas = body.separator != "," and "," in block and _CLEAR_DECIMAL_COMMA.search(block)
    try:
        frame = _read_csv(body, block, columns, dtype=np.float64, decimal="," if commas else ".")
        numbers = frame.to_numpy()
        if not np.isinf(numbers).any():
            return numbers
    except ValueError:
        pass
    return to_numbers(source, _fields(body, block, line, columns))


def _fields(body: Body, block: str, line: int, columns: list[int]) -> pd.DataFrame:
    fields = _read_csv(body, block, columns, dtype=object, decimal=".")
    fields.index += line
    fields.columns = [column + 1 for column in columns]
    return fields


def _read_csv(
    body: Body, block: str, columns: list[int], *, dtype: type, decimal: str
) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(block.encode()),
        sep="\t" if body.separator == SPACES else body.separator,
        names=range(body.width),
        usecols=columns,
        index_col=False,
        dtype=dtype,
        decimal=decimal,
        na_values=_MISSING_SPELLINGS,
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )[columns]
