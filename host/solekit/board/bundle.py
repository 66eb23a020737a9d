"""The files of one slot: the firmware and the models, compiled for a board, and a manifest."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import solekit_device
from solekit.board.compiling import compile_firmware_module, compile_module
from solekit.board.link.repl import sha256
from solekit.board.profile import Profile
from solekit.board.roles import AnyModel, companion_files, manifest_entry

_FIRMWARE = Path(solekit_device.__file__).parent
_NEVER_INSTALLED = {"maintenance.py"}


@dataclass(frozen=True)
class Bundle:
    files: Mapping[str, bytes]  # by their paths within the slot
    manifest: Mapping[str, Any]
    models: Mapping[str, AnyModel]  # by role
    profile: Profile | None


def build_bundle(
    models: Mapping[str, AnyModel],
    profile: Profile | None,
    *,
    backend: str,
    architecture: str,
    virtual: bool,
) -> Bundle:
    """Each model's own file goes along, so that any host can check the board against it."""
    files = {
        source.relative_to(_FIRMWARE.parent).with_suffix(".mpy").as_posix(): (
            compile_firmware_module(source, architecture)
        )
        for source in sorted(_FIRMWARE.rglob("*.py"))
        if source.name not in _NEVER_INSTALLED
    }
    firmware_hash = _hash(files)
    for role, model in models.items():
        files[f"solekit_{role}.mpy"] = compile_module(model, backend, architecture)
        files[f"{role}.model"] = model.to_bytes()
        files |= {f"{role}.{kind}": content for kind, content in companion_files(model).items()}
    if profile:
        files["profile.json"] = profile.model_dump_json().encode()

    manifest = {
        "installation": _hash(files),
        "firmware": firmware_hash,
        "backend": backend,
        "virtual": virtual,
        "models": {role: manifest_entry(model) for role, model in models.items()},
        "wiring": profile.wiring() if profile else None,
        "layout": profile.insole.to_json() if profile else None,
    }
    files["manifest.json"] = json.dumps(manifest).encode()
    return Bundle(files, manifest, models, profile)


def _hash(files: Mapping[str, bytes]) -> str:
    listing = json.dumps({name: sha256(content) for name, content in files.items()}, sort_keys=True)
    return sha256(listing.encode())[:12]
