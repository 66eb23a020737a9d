"""The model file: a zip of `model.json` and `.npy` arrays. Nothing in it is ever executed.

Users keep these files for good. A field added to an `about` record needs a default that gives
the old meaning; any other change needs a new VERSION and a migration here.
"""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from solekit.errors import SolekitError, explain_invalid
from solekit.outputs import staged_file
from solekit_codegen import CodegenError, Model, from_stored, to_stored

FORMAT = "solekit-model"
VERSION = 1
MAX_UNPACKED_BYTES = 128_000_000  # 100 full trees on 7,000 steps take 25 MB
MAX_HEADER_BYTES = 4_000_000
MAX_NUMBERS = 16_000_000
MAX_ARRAYS = 10_000
TYPICAL_ROWS = 400

About = TypeVar("About", bound=BaseModel, covariant=True)


@dataclass(frozen=True, eq=False)
class StoredModel(Generic[About]):
    """A regressor, and all that is needed to use and compile it.

    `about` has a `kind` field whose default names the kind of model, such as "strike".
    """

    about: About
    regressor: Model
    typical_inputs: np.ndarray  # the compiler measures its ranges and its error on these
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)  # particular to the kind

    @property
    def hash(self) -> str:
        """Twelve hexadecimal digits that change whenever the regressor does."""
        structure, arrays = to_stored(self.regressor)
        digest = hashlib.sha256(json.dumps(structure, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(arrays[name].tobytes())
        return digest.hexdigest()[:12]

    def to_bytes(self) -> bytes:
        """The file. The same model always gives the same bytes."""
        structure, arrays = to_stored(self.regressor)
        arrays |= {f"extra.{name}": array for name, array in self.arrays.items()}
        arrays["typical_inputs"] = self.typical_inputs
        about = self.about.model_dump(mode="json")
        header = {"format": FORMAT, "version": VERSION, "about": about, "regressor": structure}
        members = {"model.json": json.dumps(header, indent=1).encode()}
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()

        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return file.getvalue()

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the file. Only `force` replaces anything but an earlier model of this kind."""
        kind = type(self.about).model_fields["kind"].default
        with staged_file(path, f"{kind} model", force=force) as staged:
            staged.write_bytes(self.to_bytes())


def typical_rows(inputs: np.ndarray) -> np.ndarray:
    """An even sample of the rows, with those that hold each column's extremes."""
    even = np.linspace(0, len(inputs) - 1, TYPICAL_ROWS).round().astype(int)
    chosen = np.concatenate([even, inputs.argmin(axis=0), inputs.argmax(axis=0)])
    return inputs[np.unique(chosen)].astype(np.float32)


def read_model(path: str | Path, *kinds: type[About]) -> StoredModel[About]:
    """Open a model file, which must be of one of the `kinds`."""
    if Path(path).is_dir():
        raise SolekitError(f"{path} is a folder.", "Give a model file.")
    if not Path(path).exists():
        raise SolekitError(f"There is no model file {path}.", "Check its name.")
    with Path(path).open("rb") as file:  # a wrong file may be huge
        return parse_model(file.read(MAX_UNPACKED_BYTES + 1), *kinds, name=str(path))


def parse_model(content: bytes, *kinds: type[About], name: str) -> StoredModel[About]:
    """Like `read_model`, from the file's bytes. Messages call it `name`."""
    damaged = f"{name} is damaged, or is not a solekit model file"
    cure = "Restore it from a copy, or make it again."
    try:
        header, arrays = _unpack(content, name)
        if header["format"] != FORMAT:
            raise ValueError("it has another format")
        if header["version"] > VERSION:
            raise SolekitError(f"{name} was made by a later solekit.", "Update solekit.")
        about = _choose(kinds, header["about"]["kind"], name).model_validate(header["about"])
        regressor = from_stored(header["regressor"], arrays)
        typical_inputs = arrays["typical_inputs"]
        if not len(regressor.predict(typical_inputs[:1])):
            raise ValueError("it has no typical inputs")
    except ValidationError as error:
        raise SolekitError(f"{damaged} ({explain_invalid(error).problem[:-1]}).", cure) from None
    except KeyError as missing:
        raise SolekitError(f"{damaged} (it lacks {missing}).", cure) from None
    except _DAMAGE as error:
        raise SolekitError(f"{damaged} ({error}).", cure) from None
    extra = {key[6:]: array for key, array in arrays.items() if key.startswith("extra.")}
    return StoredModel(about, regressor, typical_inputs, extra)


# zipfile raises RuntimeError for a member that looks encrypted or oddly compressed.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    CodegenError,
    EOFError,
    IndexError,
    OverflowError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _unpack(content: bytes, name: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays. No size that the file claims is believed."""
    _limit(len(content), MAX_UNPACKED_BYTES, "bytes", name)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        listed = archive.infolist()
        _limit(len(listed), MAX_ARRAYS, "arrays", name)
        _limit(sum(member.file_size for member in listed), MAX_UNPACKED_BYTES, "bytes", name)
        members = {member.filename: _unzip(archive, member) for member in listed}
    _limit(len(members["model.json"]), MAX_HEADER_BYTES, "bytes of description", name)
    header = json.loads(members.pop("model.json"))
    arrays = {key.removesuffix(".npy"): _array(member) for key, member in members.items()}
    # Each use of an array becomes a copy of it.
    uses = Counter(_array_names(header["regressor"]))
    numbers = sum(array.size * max(uses[key], 1) for key, array in arrays.items())
    _limit(numbers, MAX_NUMBERS, "numbers", name)
    return header, arrays


def _limit(found: int, most: int, unit: str, name: str) -> None:
    if found > most:
        raise SolekitError(
            f"{name} holds more than {most:,} {unit}, which is the limit for a model file.",
            "Check that it is the right file, or train a smaller model.",
        )


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is not compressed with deflate")  # the others unpack without a bound
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _array(npy: bytes) -> np.ndarray:
    """`np.load` alone makes room for whatever shape the header claims."""
    stream = io.BytesIO(npy)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    held_bytes = len(npy) - stream.tell()
    if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != held_bytes:
        raise ValueError(f"an array claims the shape {shape}, and has {held_bytes:,} bytes")
    return np.load(io.BytesIO(npy), allow_pickle=False)


def _array_names(part: object) -> Iterator[str]:
    if isinstance(part, dict) and "array" in part:
        yield part["array"]
    elif isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _array_names(inner)


def _choose(kinds: tuple[type[About], ...], found: str, name: str) -> type[About]:
    by_name = {kind.model_fields["kind"].default: kind for kind in kinds}
    if found not in by_name:
        wanted = " or ".join(map(repr, by_name))
        raise SolekitError(f"{name} holds a model of the kind {found!r}. This needs {wanted}.")
    return by_name[found]
