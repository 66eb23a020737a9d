"""A table that people edit, such as labels: text and numbers in named columns."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.files.fields import check_width, is_comment, is_units, split, to_numbers
from solekit.files.names import listed, plain_name, repeated
from solekit.files.source import Source

MAX_BYTES = 200 * 10**6  # 800,000 rows of `solekit steps`
_SUMMARY_ROWS = ("total", "mean", "average", "median")  # below a table
_LEADING_ZERO = re.compile(r"0\d")
_PLAIN_NUMBERS = re.compile(r"[-\d.\n]*")
_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


def read_table(
    path: str | Path,
    *,
    text: Sequence[str],
    numbers: Sequence[str] = (),
    optional_numbers: Sequence[str] = (),
    optional_text: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a table that has these columns, indexed by line, with its names in plain spelling.

    Every row must fill the `text` columns; an empty number is NaN. Further columns are kept, as
    numbers if they hold only numbers.
    """
    source = Source.open(path, whole_up_to=MAX_BYTES)
    with source.within_memory():
        return _typed(source, text, numbers, optional_numbers, optional_text)


def _typed(
    source: Source,
    text: Sequence[str],
    numbers: Sequence[str],
    optional_numbers: Sequence[str],
    optional_text: Sequence[str],
) -> pd.DataFrame:
    fields = _fields(source, [*text, *numbers])
    table: dict[str, object] = {}
    numbers = [*numbers, *(name for name in optional_numbers if name in fields)]
    if numbers:
        values = to_numbers(source, fields[numbers].apply(_without_unit))
        table |= dict(zip(numbers, values.T, strict=True))
    for name in text:
        if (fields[name] == "").any():
            line = int(fields.index[fields[name] == ""][0])
            raise source.error(f"{name} is empty.", "Fill it in, or remove the row.", line=line)
    for name, column in fields.items():
        if name not in table:
            is_text = name in (*text, *optional_text)
            table[str(name)] = _text(column) if is_text else _numbers_or_text(source, column)
    return pd.DataFrame({name: table[name] for name in fields.columns}, fields.index)


def _numbers_or_text(source: Source, column: pd.Series) -> object:
    written = column.to_numpy(object)
    if not any(map(_LEADING_ZERO.match, written)):  # 007 is a name
        if _PLAIN_NUMBERS.fullmatch("\n".join(written)):
            with suppress(ValueError):
                return np.where(written == "", "nan", written).astype(float)
        with suppress(SolekitError):
            return to_numbers(source, column.to_frame())[:, 0]
    return _text(column)


def _text(column: pd.Series) -> pd.Series:
    """Without the apostrophe by which `as_csv` keeps text from being a formula."""
    return column.str.replace(f"^'(?=[{re.escape(''.join(_FORMULA_SIGNS))}])", "", regex=True)


def write_table(path: Path, table: pd.DataFrame) -> None:
    path.write_text(as_csv(table), encoding="utf-8", newline="")


def as_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can be taken for a formula by a spreadsheet."""
    columns = []
    for _, column in table.items():
        values = column.to_numpy(object, copy=True)
        values[column.isna().to_numpy()] = ""
        if not pd.api.types.is_numeric_dtype(column):
            values = [
                f"'{v}" if isinstance(v, str) and v[:1] in _FORMULA_SIGNS else v for v in values
            ]
        columns.append(values)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")  # faster with floats than `to_csv`
    writer.writerow(table.columns)
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def _without_unit(column: pd.Series) -> pd.Series:
    """`0.35 s` under `contact_time_s` is 0.35. Any other unit is left, to be refused."""
    unit = str(column.name).rpartition("_")[2].replace("deg", "deg|°")
    return column.str.replace(rf"(?<=\d)\s*(?:{unit})$", "", regex=True)


def _fields(source: Source, required: Sequence[str]) -> pd.DataFrame:
    header_index, separator, names = find_header(source, required)
    body = unicodedata.normalize("NFC", "".join(source.blocks(skip_lines=header_index + 1)))
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True)
    rows: dict[int, list[str]] = {}
    needed = 1 + max(map(names.index, required))
    try:
        for row in reader:
            line = header_index + 1 + reader.line_num
            row = [field.strip() for field in row]
            if not any(row) or (is_comment(row[0]) and not any(row[1:])):
                continue
            if not rows and is_units(row):
                continue
            if len(row) < needed or any(row[len(names) :]):
                raise source.error(
                    f"this row has {len(row)} fields, and the header {len(names)}. The file may be "
                    "cut short, or have a stray separator or a note here.",
                    line=line,
                )
            rows[line] = (row + [""] * len(names))[: len(names)]
    except csv.Error:
        raise source.error("a quotation mark is not closed. Remove or close it.") from None
    while rows and rows[last := max(rows)][0].lower().rstrip(":") in _SUMMARY_ROWS:
        del rows[last]
    if not rows:
        raise source.error("there are no rows below the header.")
    fields = pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype=object)
    return fields.loc[:, [bool(name) for name in names]].astype(str)


def find_header(source: Source, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most of the `required` names."""
    candidates = [
        (index, separator, [plain_name(field) for field in split(line, separator)])
        for index, line in enumerate(source.head()[:50])
        for separator in ",;\t|"
    ]
    index, separator, names = max(
        candidates, key=lambda found: (len(set(required) & set(found[2])), len(found[2]), -found[0])
    )
    check_width(source, len(names))
    if missing := [name for name in required if name not in names]:
        raise source.error(
            f"the column {listed(missing)} is missing. The header must name {listed(required)}."
        )
    if twice := repeated(names):
        raise source.error(f"two columns are named {twice}. Rename one.", line=index + 1)
    return index, separator, names
