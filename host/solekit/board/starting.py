"""Saying who runs next."""

from dataclasses import dataclass
from pathlib import Path

from solekit.board.baselines import Baselines, logged_baselines, read_baselines, write_baselines
from solekit.board.connection import Board
from solekit.board.identity import Installation, installation_of
from solekit.board.pairs import Ports, connect_worn
from solekit.board.selftest import rehearse
from solekit.board.settings import (
    Calibration,
    Session,
    Settings,
    next_start,
    read_settings,
    write_settings,
)
from solekit.errors import SolekitError
from solekit.recordings import SIDES, Side
from solekit.runs.baselines import FootBaseline
from solekit_device.wearable.baseline import can_be_measured_by


@dataclass(frozen=True)
class Started:
    session: Session
    log_minutes_left: int
    baselines: dict[Side, FootBaseline | None]  # None for a foot whose first steps will give it
    keeps_baselines: bool  # the firmware of 0.1.0 does not


def start(
    session: Session,
    port: Ports = None,
    *,
    new_baseline: bool = False,
    baseline_from: str | Path | None = None,
) -> int:
    """Set who runs next, and with what feedback. It holds from each power-on until changed.

    Args:
        session: The runner, the phase and the feedback.
        port: A port's name, an open board, "sim", a pair of those, or None for what is attached.
        new_baseline: Forget the runner's baseline, so that their next steps give a new one.
        baseline_from: A log, or a folder of downloaded logs, whose baseline the board takes over.

    Returns:
        The minutes of log that are left.
    """
    started = start_session(session, port, new_baseline=new_baseline, baseline_from=baseline_from)
    return started.log_minutes_left


def start_session(
    session: Session, port: Ports, *, new_baseline: bool, baseline_from: str | Path | None
) -> Started:
    """`start`, with more to tell. Neither board of a pair changes until both have been checked."""
    if new_baseline and baseline_from:
        raise SolekitError("`new_baseline` and `baseline_from` contradict.", "Leave one out.")
    carried = logged_baselines(Path(baseline_from), session.runner) if baseline_from else {}
    with connect_worn(port) as boards:
        installations = [installation_of(board) for board in boards]
        if len({each.manifest["models"]["strike"]["hash"] for each in installations}) > 1:
            raise SolekitError(
                "The two boards hold different strike models.", "Flash both with the same one."
            )
        before = [read_settings(board) for board in boards]
        session = session.model_copy(update={"started": next_start(*before)})
        ready: list[tuple[Board, Settings, Baselines]] = []
        in_force: dict[Side, FootBaseline | None] = {}
        for board, installation, old in zip(boards, installations, before, strict=True):
            calibration = _calibration(installation, old, session.runner)
            session = session.model_copy(update={"runner": calibration.runner})
            sides = installation.required_profile().sides
            if baseline_from and (lacking := [side for side in sides if side not in carried]):
                raise SolekitError(
                    f"{baseline_from} holds no baseline for {session.runner}'s {lacking[0]} foot.",
                    "Give the logs of a run of theirs, as `solekit download` wrote them.",
                )
            held = (
                carried if new_baseline or baseline_from else read_baselines(board, session.runner)
            )
            baselines: Baselines = {side: held[side] for side in sides if side in held}
            if session.relative or baseline_from:
                _require_same_angles(installation, baselines, session.runner)
            in_force |= {side: baselines.get(side) for side in sides}
            settings = Settings(calibration=calibration, session=session)
            rehearse(board, installation.slot, settings)
            ready.append((board, settings, baselines))

        for board, settings, baselines in ready:
            if new_baseline or baseline_from:
                write_baselines(board, session.runner, baselines)
            write_settings(board, settings)
        statuses = [board.start() for board in boards]
    return Started(
        session,
        min(status["log_minutes_left"] for status in statuses),
        in_force,
        all("baselines_deg" in status for status in statuses),
    )


def _calibration(installation: Installation, settings: Settings, runner: str) -> Calibration:
    calibration, port = settings.calibration, installation.board.port
    if (
        not calibration
        or calibration.circuit != installation.required_profile().wiring()["circuit"]
    ):
        raise SolekitError(f"The cells on {port} are not calibrated.", "Run `solekit calibrate`.")
    if calibration.runner.casefold() != runner.casefold():
        raise SolekitError(
            f"The board on {port} is calibrated for {calibration.runner}, not {runner}.",
            "A calibration fits one pair of feet: run `solekit calibrate` for the new runner.",
        )
    return calibration


def _require_same_angles(installation: Installation, baselines: Baselines, runner: str) -> None:
    for side, foot in baselines.items():
        now = can_be_measured_by(installation.manifest, SIDES.index(side))
        if foot.measured_by not in now:
            raise SolekitError(
                f"{runner}'s baseline was measured by {foot.measured_by}, and the board now "
                f"measures by {' or '.join(now)}, whose angles differ.",
                "Flash that model and profile again, or give `new_baseline=True`.",
            )
