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
    # Read in the wrong code page, a superscript two is some other sign.
    spelling = re.sub(r"(?<=m)[^\x00-\x7f]+$|\^2", "2", (unit or "").strip().lower())
    if spelling not in factors:
        raise source.error(
            f"its unit '{unit or ''}' is unknown. Export it in {next(iter(factors))}."
        )
    return factors[spelling]


def cut_note(promised: float, found: int, what: str = "rows") -> tuple[str, ...]:
    """A note if a file ends cleanly, but before its header says that it does."""
    if found >= promised - 1:
        return ()
    return (
        f"The file is cut short: it has {found:,} {what} of the {promised:,.0f} in its header.",
    )


def header_count(lines: Sequence[str], name: str) -> float:
    """The number after `name` in a header, or 0."""
    return float((header_value(lines, rf"{name}\W*(\d+(?:[.,]\d+)?)") or "0").replace(",", "."))
