"""Names as people type them, brought to one spelling."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path


def plain_name(name: str) -> str:
    """`Left Heel (N)`, `leftHeel_N` and `left-heel-n` all become `left_heel_n`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def recording_name(path: str | Path) -> str:
    """A file's name without `.gz` and without its extension."""
    return Path(re.sub(r"(?i)\.gz$", "", Path(path).name)).stem


def repeated(names: Iterable[str]) -> str | None:
    """The first name that occurs twice. Empty ones do not count."""
    return next((name for name, count in Counter(names).items() if name and count > 1), None)


def listed(names: Iterable[str], *, most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
