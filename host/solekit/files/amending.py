"""Changing some rows of a table that somebody may keep by hand, and nothing else in its file."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from solekit.errors import SolekitError
from solekit.files.fields import is_comment
from solekit.files.source import Source
from solekit.files.tables import MAX_BYTES, as_csv, find_header


@dataclass(eq=False)
class Row:
    """A row of the file as it is written, with its line end, and its fields by their names."""

    text: str
    fields: dict[str, str]


class KeptTable:
    """A table whose comments, header, spellings, separators and encoding outlive any change.

    If `path` does not exist, it starts as plain CSV with `columns`.
    """

    def __init__(self, path: Path, columns: Sequence[str], *, required: Sequence[str]) -> None:
        self.path, self.changed = path, False
        self._encoding, self._separator, self.names = "utf-8", ",", list(columns)
        header, lines = 0, [",".join(columns) + "\n"]
        if path.is_file() and (data := path.read_bytes()).strip():
            source = Source.open(path, whole_up_to=MAX_BYTES)
            if source.start != data:  # gzip, or a workbook
                raise source.error(
                    "it is not plain text, so rows cannot be added.", "Save it as CSV."
                )
            header, self._separator, self.names = find_header(source, required)
            self._encoding = source.encoding
            lines = io.StringIO(data.decode(self._encoding, "surrogateescape"), "").readlines()
        self._line_end = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        lines[-1] += "" if lines[-1].endswith(("\n", "\r")) else self._line_end
        self._head, self.rows = lines[: header + 1], self._parsed(lines[header + 1 :])
        numbers = (field for row in self.rows for field in row.fields.values())
        self._decimal_comma = any(re.fullmatch(r"-?\d+,\d+", field) for field in numbers)

    def append(self, table: pd.DataFrame) -> None:
        """Add rows at the end. A column that the file does not have is left out."""
        in_order = pd.DataFrame({i: table.get(name, "") for i, name in enumerate(self.names)})
        _, *rows = csv.reader(io.StringIO(as_csv(in_order), newline=""))
        numeric = [pd.api.types.is_float_dtype(in_order[i]) for i in in_order]
        for row in rows:
            fields = [
                self._number(f) if is_number else f
                for f, is_number in zip(row, numeric, strict=True)
            ]
            self.rows.append(Row(self._line(fields), self._named(fields)))
        self.changed = True

    def remove(self, unwanted: Collection[Row]) -> None:
        self.rows = [row for row in self.rows if row not in unwanted]
        self.changed |= bool(unwanted)

    def set(self, row: Row, name: str, value: float) -> None:
        """Change one number. A column that the file lacks is added after the others."""
        if name not in self.names:
            header = self._head[-1].rstrip("\r\n").rstrip(self._separator)
            self._head[-1] = f"{header}{self._separator}{name}{self._line_end}"
            self.names.append(name)
        (fields,) = csv.reader([row.text], delimiter=self._separator)
        fields += [""] * (len(self.names) - len(fields))
        fields[self.names.index(name)] = self._number(f"{value:g}")
        row.text, row.fields, self.changed = self._line(fields), self._named(fields), True

    def as_bytes(self) -> bytes:
        text = "".join([*self._head, *(row.text for row in self.rows)])
        return text.encode(self._encoding, "surrogateescape")

    def check_can_hold(self, text: str) -> None:
        try:
            text.encode(self._encoding)
        except UnicodeEncodeError:
            problem = f"{self.path} is in an encoding that cannot hold '{text}'."
            raise SolekitError(problem, "Save it as UTF-8.") from None

    def _parsed(self, lines: list[str]) -> list[Row]:
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        rows, start = [], 0
        try:
            for fields in reader:
                text, start = "".join(lines[start : reader.line_num]), reader.line_num
                rows.append(Row(text, {} if is_comment(text) else self._named(fields)))
        except csv.Error:
            problem = f"{self.path}: a quotation mark is not closed."
            raise SolekitError(problem, "Remove or close it.") from None
        return rows

    def _named(self, fields: Sequence[str]) -> dict[str, str]:
        plain = (re.sub(r"^'(?=[=+\-@])", "", field.strip()) for field in fields)
        named = zip(self.names, plain, strict=False)
        return {name: unicodedata.normalize("NFC", text) for name, text in named if text}

    def _number(self, text: str) -> str:
        return text.replace(".", ",") if self._decimal_comma else text

    def _line(self, fields: Sequence[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self._separator, lineterminator=self._line_end).writerow(fields)
        return line.getvalue()
