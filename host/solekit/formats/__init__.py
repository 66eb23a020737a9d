"""Reading the files that labs have, into the types of `solekit.recordings`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from solekit.formats.contents import Contents
    from solekit.formats.insole_csv import write_insole
    from solekit.formats.reading import read_file, read_insole, read_markers, read_plates

__all__ = ["Contents", "read_file", "read_insole", "read_markers", "read_plates", "write_insole"]


def __getattr__(name: str) -> object:
    """Import on first use, as reading a TOML file needs no pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"Contents": "contents", "write_insole": "insole_csv"}.get(name, "reading")
    return getattr(import_module(f"{__name__}.{module}"), name)
