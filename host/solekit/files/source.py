"""A user's file, read a block at a time so that memory follows the numbers.

It may be gzipped, in any encoding that Excel saves, or a workbook, which reads as CSV.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self, TextIO, cast

from solekit.errors import SolekitError
from solekit.files.names import recording_name
from solekit.files.workbook import is_workbook, sheet_as_csv
from solekit.progress import Progress, silent

MAX_BYTES = 8 * 10**9  # 13 hours of two Pedar insoles at 100 Hz, the bulkiest text we know
HEAD_BYTES = 2**17
BLOCK_CHARACTERS = 2**20
MAX_LINE_CHARACTERS = 2**20

# Recordings pack to a tenth or a thirtieth. What packs far better only repeats itself.
_MOST_PACKED, _ALWAYS_UNPACKED_BYTES = 250, 2**26
_SAMPLED_BYTES = 2**18  # of gzip data, from which its whole size is estimated
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251")
_WORD_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,40}+[\x80-\xff][A-Za-z\x80-\xff]*")


@dataclass(frozen=True)
class Source:
    """A file, and enough of its start to tell its format and to read its header."""

    path: Path
    gzipped: bool
    most_bytes: int
    start: bytes = b""
    whole: bool = False  # whether `start` is all of it
    progress: Progress = silent

    @classmethod
    def open(
        cls, path: str | Path, *, whole_up_to: int | None = None, progress: Progress = silent
    ) -> Self:
        """`whole_up_to` is for files that people type, in which any line may tell the encoding."""
        path = Path(path)
        if path.is_dir():
            raise SolekitError(f"{path} is a folder.", "Give the name of a file.")
        if not path.is_file():
            raise SolekitError(f"There is no file {path}.", "Check its name and folder.")
        with path.open("rb") as file:
            gzipped = file.read(2) == b"\x1f\x8b"
        source = cls(path, gzipped, whole_up_to or MAX_BYTES, progress=progress)
        source._check_size(source._estimated_bytes(), path.stat().st_size)
        with source.binary() as stream:
            start = stream.read(whole_up_to + 1 if whole_up_to else HEAD_BYTES)
        if workbook := is_workbook(start) and not gzipped:
            start = sheet_as_csv(path).encode()
        source._check_size(len(start), len(start))
        if not start.strip():
            raise SolekitError(f"{path} is empty.", "Export or copy it again.")
        return replace(source, start=start, whole=workbook or bool(whole_up_to))

    @property
    def name(self) -> str:
        return recording_name(self.path)

    @cached_property
    def encoding(self) -> str:
        """The name of the text's codec."""
        wide = b"\0" in self.start[:1024]
        if self.start.isascii() and not wide:
            return "utf-8"
        import chardet  # slow to import, and most recordings are ASCII

        # Among so many digits, a few names would not tell one code page from another.
        words = [] if wide else dict.fromkeys(_WORD_BEYOND_ASCII.findall(self.start))
        sample = b" ".join(words) or self.start
        found = chardet.detect(sample, include_encodings=(*_ENCODINGS, "utf-8-sig"))["encoding"]
        if not found or (wide and "16" not in found):
            raise self.error(
                "this is not plain text.",
                "If it is a vendor's own binary file or an old workbook, export it as text, CSV "
                "or xlsx.",
            )
        return found

    def error(self, problem: str, remedy: str = "", *, line: int | None = None) -> SolekitError:
        """An error about this file, or about one of its lines, counted from 1."""
        return SolekitError(f"{self.path}{f', line {line}' if line else ''}: {problem}", remedy)

    def head(self) -> list[str]:
        """The first lines. The last is whole, too."""
        with self._text() as stream:
            return self._whole_lines(stream, HEAD_BYTES).replace("\xa0", " ").split("\n")

    def text(self) -> str:
        return "".join(self.blocks())

    def blocks(self, *, skip_lines: int = 0) -> Iterator[str]:
        """The text, in pieces that end with a line. Every kind of line end has become `\\n`."""
        size, characters = self.path.stat().st_size, 0
        with self._text() as stream:
            for _ in islice(stream, skip_lines):
                pass
            while block := self._whole_lines(stream, BLOCK_CHARACTERS):
                characters += len(block)
                done = min(_position(cast(BinaryIO, stream.buffer)), size)
                self._check_size(characters, done)
                self.progress(f"Reading {self.path.name}", done, size)
                yield block

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        if self.whole:
            yield io.BytesIO(self.start)
            return
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as stream:
                yield cast(BinaryIO, stream)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise self.error("the gzip data is cut short or damaged.", "Copy it again.") from None

    @contextmanager
    def within_memory(self) -> Iterator[None]:
        """Make running out of memory an error about this file."""
        try:
            yield
        except MemoryError:
            raise self.error(
                "it is too large for the free memory.", "Export it in parts."
            ) from None

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        with self.binary() as stream:
            yield io.TextIOWrapper(stream, encoding=self.encoding, errors="replace")

    def _whole_lines(self, stream: TextIO, characters: int) -> str:
        text, rest_of_line = stream.read(characters), stream.readline(MAX_LINE_CHARACTERS)
        if len(rest_of_line) == MAX_LINE_CHARACTERS:
            raise self.error("it has a line of over a million characters, the limit.", "Check it.")
        return text + rest_of_line

    def _estimated_bytes(self) -> int:
        """Gzip does not store a size above 4 GB, so it is judged by how well its start packs."""
        size, unpacked = self.path.stat().st_size, 0
        if not self.gzipped or size < _SAMPLED_BYTES / 4:
            return size
        with self.binary() as stream:
            while _position(stream) < _SAMPLED_BYTES and (block := stream.read(2**18)):
                unpacked += len(block)
            return unpacked * size // _position(stream)

    def _check_size(self, unpacked: int, packed: int) -> None:
        if unpacked > self.most_bytes:
            gigabytes, megabytes = divmod(self.most_bytes // 10**6, 1000)
            limit = f"{gigabytes} GB" if gigabytes else f"{megabytes} MB"
            raise self.error(f"it holds over {limit}, the limit.", "Export it in parts.")
        if unpacked > max(_ALWAYS_UNPACKED_BYTES, _MOST_PACKED * packed):
            raise self.error(
                f"it unpacks to over {_MOST_PACKED} times its size, the limit.",
                "If it is the right file, unpack it first.",
            )


def _position(stream: BinaryIO) -> int:
    """How far a stream has got in the file on the disk."""
    return getattr(stream, "fileobj", stream).tell()
