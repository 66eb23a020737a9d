"""An Excel workbook's table, as the CSV that Excel would save. openpyxl reads the bytes."""

import csv
import io
import warnings
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

from solekit.errors import SolekitError
from solekit.files.names import listed

MAX_UNPACKED_BYTES = 100 * 10**6  # about two million values
_MOST_FIELDS = 20 * 10**6  # with the empty ones
_SAVE_AS_CSV = "Save its table as CSV."
_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, LookupError, SyntaxError, TypeError, ValueError)


def is_workbook(start: bytes) -> bool:
    return start.startswith(b"PK\x03\x04") and (b"xl/" in start or b"[Content_Types]" in start)


def sheet_as_csv(path: Path) -> str:
    """The one visible sheet that holds a table. A formula gives the value that Excel stored."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise _too_large(path)
        # openpyxl warns of each style and extension that it drops, and goes by a file's name.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            with closing(book):
                visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                sheets = {sheet.title: _rows(path, sheet) for sheet in visible}
    except _DAMAGE as error:
        raise SolekitError(
            f"{path} is no workbook, or is damaged ({error}).", _SAVE_AS_CSV
        ) from None

    tables = [title for title, rows in sheets.items() if any(map(_has_a_number, rows))]
    if len(tables) > 1:
        raise SolekitError(
            f"{path} has tables on several sheets: {listed(tables)}.",
            "Hide all but one, or save that one as CSV.",
        )
    rows = sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])
    width = max(map(len, rows), default=0)
    if width * len(rows) > _MOST_FIELDS:
        raise _too_large(path)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _rows(path: Path, sheet: Any) -> list[list[object]]:
    sheet.reset_dimensions()  # what a sheet says of its size is often wrong
    rows, fields = [], 0
    for values in sheet.iter_rows(values_only=True):
        if (fields := fields + len(values) + 1) > _MOST_FIELDS:
            raise _too_large(path)
        row = list(values)
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _has_a_number(row: list[object]) -> bool:
    """Whether it could be a row of a table, and not of a sheet of notes."""
    return len(row) > 1 and any(isinstance(value, int | float) for value in row)


def _too_large(path: Path) -> SolekitError:
    return SolekitError(f"{path} is over the limit of about two million values.", _SAVE_AS_CSV)
