"""What solekit wrote in a folder, so that it can tell its own results from everything else.

The results themselves stay plain. One hidden file in the folder has a line of JSON for each: its
name, its kind and a hash. It moves with the folder. Deleting it only makes solekit more careful.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from solekit.scratch import is_scratch

FILE_NAME = ".solekit-written"
_MOST_OUTDATED_LINES = 200


class Written:
    """The list of one folder's results."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._list = folder / FILE_NAME
        self._entries: dict[str, list[tuple[str, str]]] = {}  # kinds and hashes, the latest last
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in self._list.read_bytes().splitlines():
                with suppress(TypeError, ValueError):  # a damaged line vouches for nothing
                    name, kind, digest = map(str, json.loads(line))
                    if not Path(name).anchor and ".." not in Path(name).parts:
                        self._entries.setdefault(name, []).append((kind, digest))

    def names(self, kind: str) -> list[str]:
        """The results of this kind that are still there."""
        return [name for name in self._entries if self.knows(name, kind) and self._is_file(name)]

    def knows(self, name: str, kind: str) -> bool:
        """Whether the last result that went by this name was of this kind."""
        return name in self._entries and self._entries[name][-1][0] == kind

    def is_unchanged(self, name: str, kind: str) -> bool:
        return (kind, _hash(self._folder / name)) in self._entries.get(name, ())

    def add(self, files: Mapping[str, Path], kind: str) -> None:
        """Note `files` by the names that they are about to get.

        Lines are appended, so commands may run side by side, and one that is killed before its
        files are in place still knows the earlier ones.
        """
        if not files or is_scratch(self._folder):
            return
        if sum(len(entries) - 1 for entries in self._entries.values()) > _MOST_OUTDATED_LINES:
            self.forget_missing()
        lines = []
        for name, file in sorted(files.items()):
            entries = self._entries.setdefault(name, [])
            if entries[-1:] != [entry := (kind, _hash(file))]:
                entries.append(entry)
                lines.append(_line(name, entry))
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._list.open("ab", buffering=0) as stream:
            stream.write(b"".join(lines))

    def forget_missing(self) -> None:
        """Keep only the latest line of each file that is still there."""
        self._entries = {n: found[-1:] for n, found in self._entries.items() if self._is_file(n)}
        self._list.write_bytes(b"".join(_line(n, found[0]) for n, found in self._entries.items()))

    def _is_file(self, name: str) -> bool:
        return (self._folder / name).is_file()


def _line(name: str, entry: tuple[str, str]) -> bytes:
    return json.dumps([name, *entry]).encode() + b"\n"


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]
