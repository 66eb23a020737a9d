"""Reading the files that labs have, into the types of `solekit.recordings`."""

from solekit.formats.contents import Contents
from solekit.formats.insole_csv import write_insole
from solekit.formats.reading import read_file, read_insole, read_markers, read_plates

__all__ = ["Contents", "read_file", "read_insole", "read_markers", "read_plates", "write_insole"]
