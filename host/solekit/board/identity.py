"""What kind of board this is, and what solekit has put on it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from solekit.board.chips import CHIPS, Chip, chip_of
from solekit.board.connection import ACTIVE_PATH, Board, not_flashed
from solekit.board.link.repl import INSTALL_HELP
from solekit.board.profile import Profile
from solekit.board.roles import AnyModel, parse_any_model
from solekit.errors import SolekitError

OLDEST_MICROPYTHON = (1, 26)  # the first with hard timers on every chip that has them
_MPY_FORMAT = (6, 3)
# By their number in `sys.implementation._mpy`.
_ARCHITECTURES = (
    None,
    "x86",
    "x64",
    "armv6",
    "armv6m",
    "armv7m",
    "armv7em",
    "armv7emsp",
    "armv7emdp",
    "xtensa",
    "xtensawin",
    "rv32imc",
)


@dataclass(frozen=True)
class Identity:
    name: str
    micropython: str
    architecture: str
    chip: Chip | None  # None for one that solekit knows nothing about
    virtual: bool
    free_disk_bytes: int


@dataclass(frozen=True)
class Installation:
    """The slot that a board runs."""

    board: Board
    slot: str
    manifest: dict[str, Any]

    def model(self, role: str) -> AnyModel:
        return parse_any_model(self._read(f"{role}.model"), f"The board's {role} model")

    def profile(self) -> Profile | None:
        if not self.manifest["wiring"]:
            return None
        try:
            return Profile.model_validate_json(self._read("profile.json"))
        except ValueError:
            raise SolekitError("The board's profile is damaged. Flash it with `profile`.") from None

    def required_profile(self) -> Profile:
        if not (profile := self.profile()):
            raise SolekitError("The board has no profile. Run `solekit flash --profile FILE`.")
        return profile

    def _read(self, name: str) -> bytes:
        content = self.board.repl.read_file(f"{self.slot}/{name}")
        if content is None:
            raise SolekitError(f"The board has lost its {name}. Flash it again, naming it.")
        return content


def identify(board: Board) -> Identity:
    """Refuses a board that cannot run the firmware."""
    found = board.repl.evaluate("identity()")
    version, mpy = tuple(found["version"]), found["mpy"]
    described = f"The board on {board.port} has MicroPython {'.'.join(map(str, version))}"
    if version < OLDEST_MICROPYTHON:
        raise SolekitError(f"{described}, which is too old.", INSTALL_HELP)
    if (mpy & 0xFF, mpy >> 8 & 3) != _MPY_FORMAT:
        raise SolekitError(f"{described}, which needs a later solekit. Update, or install 1.29.")
    number = mpy >> 10 & 0xF
    if not (architecture := _ARCHITECTURES[number] if number < len(_ARCHITECTURES) else None):
        raise SolekitError(f"{described}, built without native code that solekit can make.")
    virtual_chip = found["virtual_chip"]
    chip = CHIPS[virtual_chip] if virtual_chip else chip_of(found["machine"])
    if chip and chip.name == "esp32s3" and version == (1, 26, 0):
        raise SolekitError(f"{described}, whose USB loses bytes on an S3.", INSTALL_HELP)
    return Identity(
        name=f"virtual {virtual_chip}" if virtual_chip else found["machine"],
        micropython=".".join(map(str, version)),
        architecture=architecture,
        chip=chip,
        virtual=bool(virtual_chip),
        free_disk_bytes=found["free_disk_bytes"],
    )


def provenance(identity: Identity, manifest: Mapping[str, Any]) -> dict[str, Any]:
    """What a test result must name: the board, the back end and the hashes."""
    return {
        "board": identity.name,
        "virtual": identity.virtual,
        "micropython": identity.micropython,
        "backend": manifest["backend"],
        "firmware_hash": manifest["firmware"],
        **{f"{role}_hash": model["hash"] for role, model in manifest["models"].items()},
    }


def find_installation(board: Board) -> Installation | None:
    """None too if it is damaged past running, so that it can be flashed anew."""
    try:
        slot = (board.repl.read_file(ACTIVE_PATH) or b"").decode()
        return Installation(
            board, slot, json.loads(board.repl.read_file(f"{slot}/manifest.json") or "")
        )
    except ValueError:
        return None


def installation_of(board: Board) -> Installation:
    if not (installation := find_installation(board)):
        raise not_flashed(board)
    return installation
