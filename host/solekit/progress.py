"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the parts finished, and the parts in all."""


def silent(activity: str, done: int, total: int) -> None:
    """The default `Progress`, which shows nothing."""
