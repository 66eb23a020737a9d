"""Calibrating the cells in the shoe."""

import datetime
from collections.abc import Callable

import numpy as np

from solekit.board.calibration_fit import Pose, fit_cells, poses_for
from solekit.board.identity import installation_of
from solekit.board.ports import Port, connect
from solekit.board.settings import (
    Calibration,
    Settings,
    new_session,
    next_start,
    read_settings,
    write_settings,
)
from solekit.board.watching import fresh_readings
from solekit.errors import SolekitError
from solekit.recordings import GRAVITY_M_S2

_BODY_MASS_KG = (15, 250)
_POSE_S = 1.5


def calibrate(
    port: Port = None, *, runner: str, body_mass_kg: float, take_pose: Callable[[Pose], object]
) -> Calibration:
    """Measure the cells in a few poses, and leave the board ready for this runner.

    Args:
        port: A port's name, an open board, "sim", or None for the board that is attached.
        runner: Who wears the board.
        body_mass_kg: Dressed to run.
        take_pose: Is given each pose, and returns once the runner stands so.

    Returns:
        Each cell's curve. If anything is wrong, the board keeps the calibration that it had.
    """
    session = new_session(runner=runner)
    if not _BODY_MASS_KG[0] <= body_mass_kg <= _BODY_MASS_KG[1]:
        raise SolekitError(f"A body mass of {body_mass_kg:g} is not plausible. Give it in kg.")
    with connect(port) as board:
        profile, before = installation_of(board).required_profile(), read_settings(board)
        board.start()
        readings = {}
        for pose in poses_for(profile):
            take_pose(pose)
            readings[pose] = np.array(list(fresh_readings(board, _POSE_S)))
        calibration = Calibration(
            runner=session.runner,
            date=datetime.date.today(),
            body_mass_kg=body_mass_kg,
            circuit=profile.wiring()["circuit"],
            cells=fit_cells(profile, readings, body_mass_kg * GRAVITY_M_S2),
        )
        if before.session and before.session.runner == session.runner:
            session = before.session.model_copy(update={"date": session.date})
        session = session.model_copy(update={"started": next_start(before)})
        write_settings(board, Settings(calibration=calibration, session=session))
        board.start()
    return calibration
