"""Calibrating the cells in the shoe."""

import datetime
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np

from solekit.board.calibration_fit import POSES, Pose, fit_cells, poses_for
from solekit.board.connection import Board
from solekit.board.identity import installation_of
from solekit.board.imu_checks import check_poses
from solekit.board.pairs import Ports, connect_worn
from solekit.board.profile import Profile
from solekit.board.settings import (
    Calibration,
    CellCalibration,
    Settings,
    new_session,
    next_start,
    read_settings,
    write_settings,
)
from solekit.board.watching import fresh_readings
from solekit.errors import SolekitError
from solekit.recordings import GRAVITY_M_S2
from solekit_device import messages

_BODY_MASS_KG = (15, 250)
_POSE_S = 1.5

Readings = dict[Pose, np.ndarray]  # samples x cells


def calibrate(
    port: Ports = None, *, runner: str, body_mass_kg: float, take_pose: Callable[[Pose], object]
) -> Calibration:
    """Measure the cells in a few poses, and leave the board ready for this runner.

    Args:
        port: A port's name, an open board, "sim", a pair of those, or None for what is attached.
        runner: Who wears the board.
        body_mass_kg: Dressed to run.
        take_pose: Is given each pose, and returns once the runner stands so.

    Returns:
        Each cell's curve, the left foot's first. If anything is wrong, no board changes.
    """
    session = new_session(runner=runner)
    if not _BODY_MASS_KG[0] <= body_mass_kg <= _BODY_MASS_KG[1]:
        raise SolekitError(f"A body mass of {body_mass_kg:g} is not plausible. Give it in kg.")
    with connect_worn(port) as boards, ExitStack() as restarting:
        profiles = [installation_of(board).required_profile() for board in boards]
        before = [read_settings(board) for board in boards]
        for board in boards:
            board.start()
            board.frames.send(messages.DROP_RUN)  # or the poses would join the last runner's log
            restarting.callback(_restart, board)
        readings = _take_poses(boards, profiles, take_pose)
        calibrations = [
            Calibration(
                runner=session.runner,
                date=datetime.date.today(),
                body_mass_kg=body_mass_kg,
                circuit=profile.wiring()["circuit"],
                cells=cells,
            )
            for profile, cells in zip(
                profiles, _fit(profiles, readings, body_mass_kg * GRAVITY_M_S2), strict=True
            )
        ]
        own = [old.session for old in before if old.session and old.session.runner == runner]
        dates = {"date": session.date, "started": next_start(*before)}
        session = (own[0] if own else session).model_copy(update=dates)
        for board, calibration in zip(boards, calibrations, strict=True):
            write_settings(board, Settings(calibration=calibration, session=session))
            board.start()
        restarting.pop_all()
    cells = [cell for calibration in calibrations for cell in calibration.cells]
    return calibrations[0].model_copy(update={"cells": cells})


def _restart(board: Board) -> None:
    """After a failure, the board goes on as it was."""
    with suppress(SolekitError):  # it may have been unplugged
        board.start()


def _take_poses(
    boards: Sequence[Board], profiles: Sequence[Profile], take_pose: Callable[[Pose], object]
) -> list[Readings]:
    """Both boards of a pair listen at the same time."""
    readings: list[Readings] = [{} for _ in boards]
    imus = {}
    with ThreadPoolExecutor(len(boards)) as pool:
        for pose in POSES if len(boards) == 2 else poses_for(profiles[0]):
            take_pose(pose)
            heard = pool.map(lambda board: np.array(list(fresh_readings(board, _POSE_S))), boards)
            for own, levels in zip(readings, heard, strict=True):
                own[pose] = levels
            worn = (board for board, profile in zip(boards, profiles, strict=True) if profile.imu)
            imus[pose] = [imu for board in worn for imu in board.status()["imus"]]
    check_poses(imus)
    return readings


def _fit(
    profiles: Sequence[Profile], readings: Sequence[Readings], weight_n: float
) -> list[list[CellCalibration]]:
    """Like boards are fitted as one, so that the weight need not be shared evenly between them."""
    left, right = profiles[0], profiles[-1]
    if len(profiles) == 1 or (left.chip, left.insole.to_json()) != (
        right.chip,
        right.insole.to_json(),
    ):
        return [fit_cells(*board, weight_n) for board in zip(profiles, readings, strict=True)]
    levels = {
        pose: np.hstack([np.median(own[pose], axis=0, keepdims=True) for own in readings])
        for pose in POSES
    }
    cells = fit_cells(left.model_copy(update={"right": right.right}), levels, weight_n)
    return [cells[: len(left.cells)], cells[len(left.cells) :]]
