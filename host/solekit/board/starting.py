"""Saying who runs next."""

from solekit.board.identity import installation_of
from solekit.board.ports import Port, connect
from solekit.board.selftest import rehearse
from solekit.board.settings import Session, Settings, next_start, read_settings, write_settings
from solekit.errors import SolekitError


def start(session: Session, port: Port = None) -> int:
    """Set who runs next, and with what feedback. It holds from each power-on until changed.

    Args:
        session: The runner, the phase and the feedback.
        port: A port's name, an open board, "sim", or None for the board that is attached.

    Returns:
        The minutes of log that are left.
    """
    with connect(port) as board:
        installation = installation_of(board)
        wiring = installation.required_profile().wiring()
        calibration = (before := read_settings(board)).calibration
        if not calibration or calibration.circuit != wiring["circuit"]:
            raise SolekitError("The board's cells are not calibrated. Run `solekit calibrate`.")
        if calibration.runner.casefold() != session.runner.casefold():
            raise SolekitError(
                f"The board is calibrated for {calibration.runner}, not {session.runner}. A "
                "calibration fits one pair of feet: run `solekit calibrate` for the new runner."
            )
        session = session.model_copy(
            update={"runner": calibration.runner, "started": next_start(before)}
        )
        settings = Settings(calibration=calibration, session=session)
        rehearse(board, installation.slot, settings)
        write_settings(board, settings)
        return board.start()["log_minutes_left"]
