"""File work that the host asks of a board. It is sent as source each time, and never installed.

The raw REPL has no checksum, so whatever replaces or erases a file first proves its hash.
"""

import binascii
import gc
import hashlib
import json  # noqa: F401 - the host's expressions print through it
import os
import sys

import machine

_FOLDER = 0x4000
_CHUNK_BYTES = 768  # a multiple of three, so that base64 needs no padding between chunks
_CHUNKS_A_SIGN_OF_LIFE = 32


def identity() -> "dict[str, object]":
    gc.collect()
    disk = os.statvfs("/")
    return {
        "version": sys.implementation.version[:3],
        "machine": getattr(sys.implementation, "_machine", sys.platform),
        "mpy": getattr(sys.implementation, "_mpy", 0),
        "virtual_chip": getattr(machine, "VIRTUAL_CHIP", None),
        "free_heap_bytes": gc.mem_free(),
        "free_disk_bytes": disk[0] * disk[4],
    }


def size_of(path: str) -> "int | None":
    """None if there is no such file."""
    try:
        return os.stat(path)[6]
    except OSError:
        return None


def hash_of(path: str, dump: bool = False) -> str:
    """A file's SHA-256. With `dump`, its content is first printed, in base64."""
    digest, chunks = hashlib.sha256(), 0
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
            chunks += 1
            if dump:
                sys.stdout.write(binascii.b2a_base64(chunk)[:-1])
            elif chunks % _CHUNKS_A_SIGN_OF_LIFE == 0:
                sys.stdout.write(" ")  # a large log takes minutes, and silence means a fault
    return binascii.hexlify(digest.digest()).decode()


def walk(folder: str) -> "list[str]":
    """The files below a folder, by their paths within it."""
    try:
        entries = list(os.ilistdir(folder))
    except OSError:
        return []
    names = []
    for entry in entries:
        below = walk(f"{folder}/{entry[0]}") if entry[1] == _FOLDER else None
        names += [entry[0]] if below is None else [f"{entry[0]}/{name}" for name in below]
    return names


def copy(source: str, destination: str) -> None:
    with open(source, "rb") as old, open(destination, "wb") as new:
        while chunk := old.read(_CHUNK_BYTES):
            new.write(chunk)


def make_folder(path: str) -> None:
    try:
        os.stat(path or "/")
    except OSError:
        make_folder(path.rpartition("/")[0])
        os.mkdir(path)


def erase(path: str, sha256: str) -> None:
    prove(path, sha256)
    os.remove(path)


def prove(path: str, sha256: str) -> None:
    if hash_of(path) != sha256:
        raise ValueError(f"{path} is not what the host has")
