"""The one error that users are meant to see, and how its messages are written.

    raise SolekitError(f"{path} has no time column.", "Give `rate_hz`.")

The problem comes first and the remedy second, each in whole sentences. Code that knows a better
remedy raises a new error with the old one's `problem`.

Messages and notes are written for a caller in Python, and name a parameter in backticks. The
command line shows each as the option whose parameter in `cli/` has that name:

    `rate_hz`             --rate
    `layout="pedar99"`    --layout pedar99
    `band=(0, 8)`         --band 0 8
    `early=True`          --early
    `noise=False`         --no-noise

So a command's parameters have the same names as its function's.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class SolekitError(Exception):
    """Bad input, or a request that cannot be met. `str()` gives the problem and then the remedy."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}".rstrip()


def explain_invalid(error: "ValidationError", source: object = None) -> SolekitError:
    """The first of pydantic's findings in plain words, after the name of the `source` if given."""
    # A misspelt key is both unknown and missing, and the first says more.
    found = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in found["loc"])
    key = "".join(parts).lstrip(".")
    prefix = f"{source}: " if source else ""
    if found["type"] == "extra_forbidden":
        return SolekitError(f"{prefix}{key} is not a known key.", "Check its spelling.")
    if found["type"] == "missing":
        return SolekitError(f"{prefix}{key} is missing.", "Add it.")
    reason = found["msg"].removeprefix("Value error, ").removeprefix("Input ")
    subject = f"{key} = {found['input']!r:.60}: " if key else ""
    return SolekitError(f"{prefix}{subject}{reason.rstrip('.')}.")
