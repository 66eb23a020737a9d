"""Reading the files that labs have, into the types of `solekit.recordings`."""

from solekit.formats.insole_csv import write_insole
from solekit.formats.reading import read_file, read_insole

__all__ = ["read_file", "read_insole", "write_insole"]
