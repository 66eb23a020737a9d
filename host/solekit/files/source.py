"""A user's file, gzipped or not, read a block at a time so that memory follows the numbers."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self, TextIO, cast

from solekit.errors import SolekitError
from solekit.files.names import recording_name
from solekit.progress import Progress, silent

MAX_BYTES = 8 * 10**9  # 13 hours of two Pedar insoles at 100 Hz, the bulkiest text we know
HEAD_CHARACTERS = 2**17
BLOCK_CHARACTERS = 2**20


@dataclass(frozen=True)
class Source:
    """A file, and enough of its start to tell its format and to read its header."""

    path: Path
    gzipped: bool
    start: bytes
    progress: Progress = silent

    @classmethod
    def open(cls, path: str | Path, *, progress: Progress = silent) -> Self:
        path = Path(path)
        if path.is_dir():
            raise SolekitError(f"{path} is a folder. Give the name of a file.")
        if not path.is_file():
            raise SolekitError(f"There is no file {path}. Check its name and folder.")
        with path.open("rb") as file:
            gzipped = file.read(2) == b"\x1f\x8b"
        with cls(path, gzipped, b"").binary() as stream:
            start = stream.read(HEAD_CHARACTERS)
        if not start.strip():
            raise SolekitError(f"{path} is empty. Export or copy it again.")
        return cls(path, gzipped, start, progress)

    @property
    def name(self) -> str:
        return recording_name(self.path)

    def error(self, problem: str, remedy: str = "", *, line: int | None = None) -> SolekitError:
        """An error about this file, or about one of its lines, counted from 1."""
        return SolekitError(f"{self.path}{f', line {line}' if line else ''}: {problem}", remedy)

    def head(self) -> list[str]:
        """The first lines. The last is whole, too."""
        with self._text() as stream:
            return (stream.read(HEAD_CHARACTERS) + stream.readline(BLOCK_CHARACTERS)).split("\n")

    def text(self) -> str:
        return "".join(self.blocks())

    def blocks(self, *, skip_lines: int = 0) -> Iterator[str]:
        """The text, in pieces that end with a line. Every kind of line end has become `\\n`."""
        size, characters = self.path.stat().st_size, 0
        with self._text() as stream:
            for _ in islice(stream, skip_lines):
                pass
            while block := stream.read(BLOCK_CHARACTERS) + stream.readline(BLOCK_CHARACTERS):
                characters += len(block)
                self._check_size(characters)
                raw = cast(BinaryIO, getattr(stream.buffer, "fileobj", stream.buffer))
                self.progress(f"Reading {self.path.name}", raw.tell(), size)
                yield block

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        self._check_size(self.path.stat().st_size)
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as stream:
                yield cast(BinaryIO, stream)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise self.error("the gzip data is cut short or damaged. Copy it again.") from None

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        if b"\0" in self.start[:1024]:
            raise self.error(
                "this is not plain text. If it is a workbook, UTF-16 text or a vendor's own "
                "binary file, save or export it as CSV or ASCII text in UTF-8."
            )
        with self.binary() as stream:
            # Vendors write comments in the computer's own code page. The numbers are ASCII.
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="backslashreplace")

    def _check_size(self, size: int) -> None:
        if size > MAX_BYTES:
            raise self.error(f"it holds over {MAX_BYTES // 10**9} GB. Export it in parts.")
