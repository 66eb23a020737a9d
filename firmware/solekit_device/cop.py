"""One foot's centre of pressure in its shoe's frame, from the forces on its cells."""

from array import array

from solekit_device.pressure import MIN_TOTAL_CN, FrameReducer

_NAN = float("nan")


class CopMeter:
    """`measure` fills `position_mm`: along the foot and across it, or NaN if it is in the air."""

    def __init__(self, slot: str, role: str, participant: str) -> None:
        self.participant = participant  # it fits nobody else
        with open(f"{slot}/{role}.table", "rb") as file:
            self._reducer = FrameReducer(array("i", file.read()))
        self._predict = __import__("solekit_" + role).predict
        self.cells = self._reducer.cells
        self.position_mm = array("f", (_NAN, _NAN))

    def measure(self, forces_cn: "array[int]", first: int) -> None:
        if self._reducer.reduce(forces_cn, first) < MIN_TOTAL_CN:
            self.position_mm[0] = self.position_mm[1] = _NAN
        else:
            self._predict(self._reducer.inputs, self.position_mm)
