"""Users' names, made short enough for a chart and still told apart."""

from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

_CUT = "\N{HORIZONTAL ELLIPSIS}"


def short_labels(names: Iterable[str], longest: int = 24) -> dict[str, str]:
    """A label of its own for each name. A long one keeps its start, and where it differs."""
    whole = {name: "".join(c if c.isprintable() else " " for c in name) for name in names}
    labels = {name: _start_and_end(text, longest) for name, text in whole.items()}
    for label in [label for label, count in Counter(labels.values()).items() if count > 1]:
        alike = [name for name in labels if labels[name] == label]
        shared = len(commonprefix([whole[name] for name in alike]))  # noqa: RUF071 - no paths
        for name in alike:
            labels[name] = _start_and_part(whole[name], shared, longest)
    counts = Counter(labels.values())
    return {
        name: label if counts[label] == 1 else f"{label} ({number})"
        for number, (name, label) in enumerate(labels.items(), start=1)
    }


def _start_and_end(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}{_CUT}{text[-((longest - 1) // 2) :]}"


def _start_and_part(text: str, at: int, longest: int) -> str:
    """The start of `text`, and what lies around its character `at`."""
    third = longest // 3
    start, rest = text[:third], text[third:]
    if at > 2 * third:
        start, rest = start + _CUT, text[at - third :]
    shown = start + rest
    return shown if len(shown) <= longest else shown[: longest - 1] + _CUT
