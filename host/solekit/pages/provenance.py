"""What made a page, so that its reader can make it again."""

import shlex
from collections.abc import Sequence
from contextvars import ContextVar

_LONGEST_COMMAND_WORDS = 40  # a shell may have put a thousand files' names in it
# Where a command runs and writes does not change its result, so it does not change its page.
_BESIDE_THE_POINT = ("-o", "--output", "--report", "--jobs", "--scheduler")

typed_arguments: ContextVar[Sequence[str]] = ContextVar("typed_arguments", default=())


def made_by(function: str) -> str:
    """The command as it was typed or, outside the command line, the `function` that was called."""
    from importlib.metadata import version

    words, typed = [], iter(typed_arguments.get())
    for word in typed:
        if word in _BESIDE_THE_POINT:
            next(typed, None)
        elif word.partition("=")[0] not in (*_BESIDE_THE_POINT, "--force", "--json"):
            words.append(word)
    if len(words) > _LONGEST_COMMAND_WORDS:
        words[_LONGEST_COMMAND_WORDS // 2 : -_LONGEST_COMMAND_WORDS // 2] = ["..."]
    command = shlex.join(["solekit", *words]) if words else f"solekit.{function}(), in Python"
    return f"{command}\nsolekit {version('solekit')}"
