"""Splitting a line into fields, and reading numbers as people and spreadsheets write them."""

import csv
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solekit.files.names import plain_name
from solekit.files.source import Source

MAX_COLUMNS = 5000  # two insoles of 1,000 cells each, or a lab's model outputs, fit twice
SPACES = " "  # as a separator, it stands for any run of blanks
MISSING = ("", "-", "--", "na", "n/a", "#n/a", "nan", "-nan", "null", "none")

_UNITS = {"", "s", "sec", "secs", "ms", "us", "n", "kg", "kpa", "v", "mm", "cm", "m", "nm", "deg"}
_UNITS |= {"seconds", "newton", "newtons", "lb", "lbs", "lbf", "kgf", "psi", "mv", "adc", "counts"}
_UNITS |= {"g", "mg", "m_s2", "m_s²", "m_s_2", "dps", "deg_s", "rad_s"}  # of an IMU
_UNITS |= {"min", "1_min", "per_min", "steps_min", "spm", "n_s", "pct", "frac", "hz", "degrees"}
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,'\u2019\s]*|[.,]\d+)([eE][-+]?\d+)?")
# The whole part of a number whose thousands are set apart, for each decimal mark.
_GROUPED = {".": r"[1-9]\d{0,2}(?:,\d{3})+", ",": r"[1-9]\d{0,2}(?:\.\d{3})+"}
_EITHER_MARK = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def split(line: str, separator: str) -> list[str]:
    """A line's fields, without quotes and padding, and without the empty ones at its end."""
    line = line.replace("\t", " ") if separator == SPACES else line
    try:
        row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    fields = [field.strip() for field in row]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def check_width(source: Source, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise source.error(
            f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.",
            "Export only those that are needed, with one row for each sample or step.",
        )


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def is_units(row: Sequence[str]) -> bool:
    """Whether a row only gives the units of the names above it."""
    return all(plain_name(field) in _UNITS for field in row)


def is_comment(line: str) -> bool:
    return re.match(r"\s*(#(?!N/A|[A-Z/0]+[!?])|```)", line) is not None  # #DIV/0! is a field


def separator_of(lines: Sequence[str]) -> str:
    """The separator of some rows. Commas come last, as they may be decimal marks."""
    rows = [re.sub(r'"[^"]*"', "", line) for line in lines if line.strip()]
    for separator in "\t;|,":
        if 2 * sum(separator in row for row in rows) > len(rows):
            spaced = separator == "," and all(re.search(r"\d,\d+ +-?\d+,\d", row) for row in rows)
            return SPACES if spaced else separator
    return SPACES


def header_number(source: Source, text: str | None, meaning: str) -> float:
    """A positive number from a header, which has no thousands to set apart."""
    if not text or not re.fullmatch(r"\d*[.,]?\d+([eE][-+]?\d+)?", text.strip()):
        raise source.error(f"its header does not give {meaning}. Export it again, whole.")
    value = float(text.replace(",", "."))
    if value == 0:
        raise source.error(f"its header gives 0 as {meaning}. Export it again.")
    return value


def to_numbers(source: Source, fields: pd.DataFrame) -> NDArray[np.float64]:
    """Convert fields of text, whose index is their line. One decimal mark must fit them all."""
    text = pd.Series(fields.to_numpy(dtype=object).ravel(), dtype=object).fillna("")
    text = text.str.replace(r"[\s'\u2019](?=\d{3}(?!\d))|^\s+|\s+$", "", regex=True)
    text = text.str.replace("\u2212", "-")
    text = text.mask(text.str.lower().isin(MISSING), "")

    def refuse(wrong: pd.Series, problem: str) -> None:
        if wrong.any():
            row, column = divmod(int(wrong.to_numpy().argmax()), fields.shape[1])
            raise source.error(
                f"'{fields.iat[row, column]!s:.40}' in column {fields.columns[column]} {problem}",
                line=int(fields.index[row]),
            )

    unclear = text.str.fullmatch(_EITHER_MARK)
    last_mark = text[~unclear].str.extract(r"([.,])\d*(?:[eE][-+]?\d+)?$")[0]
    if last_mark.isna().all():
        refuse(
            unclear & text.str.contains(","),
            "may have a decimal comma or a thousands separator. Save it with decimal points.",
        )
    mark = "," if (last_mark == ",").sum() > (last_mark == ".").sum() else "."
    grouped = text.str.fullmatch(rf"[-+]?{_GROUPED[mark]}(?:[{mark}]\d*)?")
    other_mark = "." if mark == "," else ","
    text = text.mask(grouped, text[grouped].str.replace(other_mark, ""))
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(dtype=float)
    refuse((text != "") & ~np.isfinite(values), "is not a number. Correct it, or leave it empty.")
    return values.reshape(fields.shape)
