"""Flashing both boards of a pair alike, each for its own foot."""

from collections.abc import Sequence
from pathlib import Path

from solekit.board.connection import Board
from solekit.board.flashing import Flashed, flash
from solekit.board.identity import Installation, find_installation, identify
from solekit.board.pairs import Ports, connect_all, is_pair, require_pair
from solekit.board.profile import Profile, load_profile
from solekit.board.roles import AnyModel, Models, load_models
from solekit.errors import SolekitError
from solekit.progress import Progress, silent
from solekit.recordings import SIDES
from solekit_device.installation import STRIKE_ROLE

AnyProfile = Profile | str | Path


def flash_pair(
    models: Models = (),
    port: Ports = None,
    *,
    backend: str | None = None,
    profile: AnyProfile | Sequence[AnyProfile] | None = None,
    keep_models: bool = True,
    replace_main: bool = False,
    progress: Progress = silent,
) -> list[Flashed]:
    """Install the firmware and the same strike model on two boards, one for each shoe.

    Args:
        models: As for `flash`. Without a strike model, a new board gets the other's.
        port: The left board's port and the right's, or None for the two that are attached. Boards
            that are a pair already keep their feet, unless both `port` and `profile` are given.
        backend, keep_models, replace_main, progress: As for `flash`.
        profile: One foot's wiring, for both boards, or a profile for each.

    Returns:
        What `flash` returns, for each board.
    """
    given = load_models(models)
    named = [profile] if isinstance(profile, AnyProfile) else list(profile or [])
    profiles = [load_profile(each) for each in named]
    with connect_all(port) as boards:
        if len(boards) != 2 or len(profiles) > 2:
            raise SolekitError(
                "A pair is two boards, with one `profile` or two.", "Give both ports."
            )
        for board in boards:
            board.repl.enter()
        olds = [find_installation(board) for board in boards]
        profiles = _profiles(boards, olds, profiles, in_given_order=bool(port))
        require_pair([board.port for board in boards], [each.sides for each in profiles])
        if keep_models and STRIKE_ROLE not in given:
            given |= _shared_strike_model(olds)
        return [
            flash(
                list(given.values()),
                board,
                backend=backend,
                profile=own,
                keep_models=keep_models,
                replace_main=replace_main,
                progress=progress,
            )
            for board, own in zip(boards, profiles, strict=True)
        ]


def _profiles(
    boards: Sequence[Board],
    olds: Sequence[Installation | None],
    given: list[Profile],
    *,
    in_given_order: bool,
) -> list[Profile]:
    held = [old and old.profile() for old in olds]
    held_sides = [profile.sides if profile else [] for profile in held]
    # Ports' names depend on the order of plugging in, which must not swap the feet.
    swapped = held_sides[0] == ["right"] or held_sides[1] == ["left"]
    feet = SIDES[::-1] if swapped and not (given and in_given_order) else SIDES
    if len(given) == 2:
        if in_given_order or not is_pair([profile.sides for profile in given]):
            return given
        return sorted(given, key=lambda profile: feet.index(profile.sides[0]))
    if given and len(given[0].sides) == 2:
        raise SolekitError(
            f"The profile '{given[0].name}' is for both feet, and there are two boards.",
            "Name one board with `port`, or give one foot's `profile`, such as pico or esp32-left.",
        )
    if given:
        return [given[0].for_foot(foot) for foot in feet]
    return [
        own or (other if other and len(other.sides) == 1 else _default(board)).for_foot(foot)
        for board, own, other, foot in zip(boards, held, held[::-1], feet, strict=True)
    ]


def _default(board: Board) -> Profile:
    if not (chip := identify(board).chip):
        raise SolekitError(f"solekit does not know the chip on {board.port}.", "Give a `profile`.")
    return load_profile(chip.default_profile)


def _shared_strike_model(olds: Sequence[Installation | None]) -> dict[str, AnyModel]:
    held = {old.manifest["models"][STRIKE_ROLE]["hash"]: old for old in olds if old}
    if len(held) > 1:
        raise SolekitError(
            "The two boards hold different strike models.", "Name the one that both are to have."
        )
    return {STRIKE_ROLE: held.popitem()[1].model(STRIKE_ROLE)} if held else {}
