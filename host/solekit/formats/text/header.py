"""What the vendors' text headers share: finding a line, and units."""

import re
from collections.abc import Mapping, Sequence

from solekit.files.source import Source

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
KPA_PER_UNIT = {
    "kpa": 1.0,
    "mpa": 1000.0,
    "n/cm2": 10.0,
    "bar": 100.0,
    "psi": 6.894757,
    "kg/cm2": 98.0665,
    "g/cm2": 0.0980665,
    "mmhg": 0.1333224,
}


def find_line(lines: Sequence[str], pattern: str) -> int | None:
    """The index of the first line that starts with `pattern`, in any case, after any padding."""
    start = re.compile(rf'[\s"]*(?:{pattern})', re.IGNORECASE)
    return next((index for index, line in enumerate(lines) if start.match(line)), None)


def need_line(source: Source, lines: Sequence[str], pattern: str, meaning: str) -> int:
    index = find_line(lines, pattern)
    if index is None:
        raise source.error(f"its header lacks {meaning}. Export it again, whole.")
    return index


def filled_lines(source: Source, lines: Sequence[str], start: int, count: int) -> list[int]:
    """The indexes of the next `count` lines, from `start` on, that hold more than separators."""
    found = [i for i in range(start, min(len(lines), start + 40)) if lines[i].strip('\t ,;"')]
    if len(found) < count:
        raise source.error("it ends before its data starts. Export or copy it again, whole.")
    return found[:count]


def header_value(lines: Sequence[str], pattern: str) -> str | None:
    """The group of `pattern` where it first occurs."""
    found = re.search(pattern, "\n".join(lines), re.IGNORECASE | re.MULTILINE)
    return found[1] if found else None


def unit_factor(source: Source, unit: str | None, factors: Mapping[str, float]) -> float:
    # A superscript two may come in UTF-8, or as the escaped byte of a Windows code page.
    spelling = re.sub(r"²|\\xb2|\^2", "2", (unit or "").strip().lower())
    if spelling not in factors:
        raise source.error(
            f"its unit '{unit or ''}' is unknown. Export it in {next(iter(factors))}."
        )
    return factors[spelling]
