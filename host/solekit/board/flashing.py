"""Installing the firmware and models, so that a cut at any point leaves a working board.

The board has two slots. The one not in use is filled, verified and tested; then one atomic rename
switches to it. Settings and logs lie outside both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from solekit.board.bundle import Bundle, build_bundle
from solekit.board.compiling import CompilingError, best_backend, require_backend
from solekit.board.connection import ACTIVE_PATH, Board
from solekit.board.identity import Identity, Installation, find_installation, identify
from solekit.board.link.repl import BoardScriptError, sha256
from solekit.board.link.stream import SilentBoardError
from solekit.board.ports import Port, connect
from solekit.board.profile import Profile, load_profile
from solekit.board.roles import AnyModel, Models, load_models
from solekit.board.selftest import SelfTest, SelfTestError, run_self_test
from solekit.errors import SolekitError
from solekit.progress import Progress, silent
from solekit.strike import starter_model
from solekit_device import records
from solekit_device.installation import STRIKE_ROLE
from solekit_device.wearable import baseline

_SLOTS = ("/solekit/a", "/solekit/b")
# Holds a native installation's hash once for each self-test of it that never came to an end.
_UNFINISHED_PATH = "/solekit/hung"
_SELF_TEST_TRIES = 2  # one failure may be a power cut or a loose cable
_MAIN_MARK = b"# Written by solekit"
_MAIN = _MAIN_MARK + (
    f""", which replaces it on each flash.
import gc
import sys

gc.threshold(4096)  # until the firmware is loaded, so that the heap stays in one piece
with open("{ACTIVE_PATH}") as file:
    slot = file.read()
sys.path.insert(0, slot)

from solekit_device import app

app.main(slot)
""".encode()
)


@dataclass(frozen=True)
class Flashed:
    board: Identity
    bundle: Bundle
    self_test: SelfTest
    uploaded_bytes: int
    fallback_reason: str | None  # why the native back end was given up, if it was
    state: str  # "ready", "uncalibrated" or "replay_only"
    foreign_baseline: bool = False  # the runner's was taken with another model or sensor


def flash(
    models: Models = (),
    port: Port = None,
    *,
    backend: str | None = None,
    profile: Profile | str | Path | None = None,
    keep_models: bool = True,
    replace_main: bool = False,
    progress: Progress = silent,
) -> Flashed:
    """Install the firmware, with a strike model and an aligner for either foot.

    Args:
        models: Models, their files, or "starter". A board with no strike model gets the starter.
        port: A port's name, an open board, "sim", or None for the board that is attached.
        backend: c, python, m2cgen-c or m2cgen-python. By default c, and python if that fails.
        profile: The wiring, its built-in name or its file. By default the board keeps its own.
        keep_models: Keep those of the board's models that are not replaced.
        replace_main: Replace a main.py that is not solekit's. It is kept under another name.
        progress: Told of each stage and file.

    Returns:
        What board it is, what it now holds, and how its self-test went.
    """
    require_backend(backend)
    given, profile = load_models(models), load_profile(profile) if profile else None
    with connect(port) as board:
        board.repl.enter()
        identity, old = identify(board), find_installation(board)
        main = board.repl.read_file("/main.py")
        strangers = bool(main) and not main.startswith(_MAIN_MARK)
        if strangers and not replace_main:
            raise SolekitError(
                "The board has a main.py that is not solekit's.",
                "Give `replace_main=True` to go on. The board keeps it, under another name.",
            )
        by_role = _all_models(given, old if keep_models else None)
        job = _Job(board, identity, old, by_role, _profile(profile, old, identity))

        fallback_reason = None
        chosen = backend or best_backend(identity.architecture)
        try:
            slot, bundle, self_test = job.stage(
                chosen, progress, may_skip=not backend and chosen == "c"
            )
        except (BoardScriptError, CompilingError, SelfTestError, _FrozeError) as error:
            if backend or chosen != "c":
                raise
            fallback_reason = str(error)
            slot, bundle, self_test = job.stage("python", progress, may_skip=False)

        board.repl.run(f"make_folder({records.FOLDER!r}); make_folder({baseline.FOLDER!r})")
        if not old or slot != old.slot:
            board.repl.replace_file(ACTIVE_PATH, slot.encode())
        if main and strangers:
            board.repl.write_file(f"/main-{sha256(main)[:6]}.py", main, same_as="/main.py")
        if main != _MAIN:
            board.repl.replace_file("/main.py", _MAIN)
        for idle in set(_SLOTS) - {slot}:  # its room is better spent on logs
            board.repl.run(f"for name in walk({idle!r}): os.remove({idle!r} + '/' + name)")
        status = board.start()
        if status["installation"] != bundle.manifest["installation"]:
            raise board.frames.silence()
    return Flashed(
        identity,
        bundle,
        self_test,
        job.uploaded_bytes,
        fallback_reason,
        status["state"],
        status.get("foreign_baseline", False),
    )


class _FrozeError(SolekitError):
    """The board stopped answering in every try of the self-test."""


@dataclass
class _Job:
    board: Board
    identity: Identity
    old: Installation | None
    models: Mapping[str, AnyModel]
    profile: Profile | None
    uploaded_bytes: int = 0

    def stage(
        self, backend: str, progress: Progress, *, may_skip: bool
    ) -> tuple[str, Bundle, SelfTest]:
        """Fill and test a slot. It is the one in use only if that needs no change."""
        progress("Compiling", 0, 1)
        board, identity = self.board, self.identity
        bundle = build_bundle(
            self.models,
            self.profile,
            backend=backend,
            architecture=identity.architecture,
            virtual=identity.virtual,
        )
        slot = self._fill(bundle, progress)
        progress("Testing", 0, 1)
        mark = bundle.manifest["installation"].encode()
        tried = (board.repl.read_file(_UNFINISHED_PATH) or b"").count(mark) if may_skip else 0
        for tries in range(tried + 1, _SELF_TEST_TRIES + 1):
            board.repl.write_file(_UNFINISHED_PATH, mark * tries)
            try:
                self_test = run_self_test(board, slot, bundle.manifest, self.models)
            except SilentBoardError:
                board.repl.enter()  # if this fails too, the next flash finds the mark
                continue
            except SolekitError:
                board.repl.run(f"os.remove({_UNFINISHED_PATH!r})")
                raise
            board.repl.run(f"os.remove({_UNFINISHED_PATH!r})")
            return slot, bundle, self_test
        raise _FrozeError("The board froze or restarted in its self-test, twice.")

    def _fill(self, bundle: Bundle, progress: Progress) -> str:
        board, wanted = self.board, {name: sha256(data) for name, data in bundle.files.items()}
        in_use = self.old.slot if self.old else None
        running = _hashes(board, in_use) if in_use else {}
        if in_use and running == wanted:
            return in_use

        slot = next(slot for slot in _SLOTS if slot != in_use)
        present = _hashes(board, slot)
        for name in present.keys() - wanted.keys():
            board.repl.run(f"os.remove({f'{slot}/{name}'!r})")
        missing = [name for name in wanted if present.get(name) != wanted[name]]
        for done, name in enumerate(missing):
            progress("Uploading", done, len(missing))
            same_as = f"{in_use}/{name}" if running.get(name) == wanted[name] else None
            board.repl.write_file(f"{slot}/{name}", bundle.files[name], same_as=same_as)
            self.uploaded_bytes += 0 if same_as else len(bundle.files[name])
        return slot


def _hashes(board: Board, slot: str) -> dict[str, str]:
    return board.repl.evaluate(
        f"{{name: hash_of({slot!r} + '/' + name) for name in walk({slot!r})}}"
    )


def _all_models(given: Mapping[str, AnyModel], old: Installation | None) -> dict[str, AnyModel]:
    models = dict(given)
    if old:
        models |= {role: old.model(role) for role in old.manifest["models"] if role not in given}
    if STRIKE_ROLE not in models:
        models[STRIKE_ROLE] = starter_model()
    return dict(sorted(models.items()))


def _profile(given: Profile | None, old: Installation | None, identity: Identity) -> Profile | None:
    chip = identity.chip
    if given and chip and given.chip != chip.name:
        raise SolekitError(
            f"The profile '{given.name}' is for an {given.chip}, and the board is an {chip.name}. "
            f"Start from the profile '{chip.default_profile}'."
        )
    if profile := given or (old and old.profile()):
        return profile
    return load_profile(chip.default_profile) if chip else None
