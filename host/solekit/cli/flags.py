"""Showing the parameters that a message names as the command line's options. See `errors`."""

import re
from collections.abc import Iterator
from typing import Any

_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`")
_options: dict[str, Any] = {}  # by the name of the parameter


def learn_flags(*commands: Any) -> None:
    """Note the options of `commands` and their subcommands. Of two with a name, the later holds."""
    _options.clear()
    _options.update((option.name, option) for each in commands for option in _options_of(each))


def with_flags(message: str) -> str:
    """`message` with each parameter that it names spelt as an option."""
    return _PARAMETER.sub(_as_flag, message)


def _options_of(command: Any) -> Iterator[Any]:
    yield from (parameter for parameter in command.params if parameter.opts[0].startswith("-"))
    for subcommand in getattr(command, "commands", {}).values():
        yield from _options_of(subcommand)


def _as_flag(match: re.Match[str]) -> str:
    name, value = match.groups()
    if name not in _options:
        return match[0]
    option = _options[name]
    flag = max((value == "False" and option.secondary_opts) or option.opts, key=len)
    if value in (None, "True", "False"):
        return flag
    return flag + " " + re.sub(r"""["'()\[\]]|,(?= )""", "", value)
