"""A runner's usual angle on each foot, from which a relative band is measured.

A board keeps a file for each runner, outside the slots and the logs. Users keep those for good.
"""

import binascii
import hashlib
import json

from solekit_device.installation import read_json
from solekit_device.viper import TYPE_CHECKING

if TYPE_CHECKING:
    from solekit_device.installation import Json

FOLDER = "/solekit/baselines"
BY_IMU = "imu"


class Baseline:
    """The median of each foot's first steps. `fsa_deg` has None for a foot that is not done."""

    def __init__(self, wanted_steps: int) -> None:
        self.wanted_steps = wanted_steps
        self.fsa_deg: list[float | None] = [None, None]
        self.angles_deg: tuple[list[float], list[float]] = ([], [])
        self.is_open = [True, True]  # to more steps

    def add(self, side: int, fsa_deg: float) -> None:
        self.angles_deg[side].append(fsa_deg)
        self.is_open[side] = len(self.angles_deg[side]) < self.wanted_steps

    def settle_full_feet(self) -> None:
        """Sorting is slow, so `add` leaves it for a time when no cue is waiting."""
        for side in (0, 1):
            if self.fsa_deg[side] is None and len(self.angles_deg[side]) >= self.wanted_steps:
                self.settle(side, self.median_deg(side))

    def median_deg(self, side: int) -> float:
        angles_deg = self.angles_deg[side]
        return sorted(angles_deg)[len(angles_deg) // 2]

    def settle(self, side: int, fsa_deg: "float | None") -> None:
        self.fsa_deg[side], self.is_open[side] = fsa_deg, False


class KeptBaseline(Baseline):
    """One that outlasts the run. `feet` is what the file holds, with None for a foot it lacks.

    A foot whose angles are now measured in another way `is_foreign`. It gets no band, and the
    old baseline stays, for it is the user who decides that the target moves.
    """

    def __init__(self, manifest: "Json", session: "Json") -> None:
        super().__init__(session["baseline_steps"])
        self._manifest, self._session = manifest, session
        self._path = path_for(session["runner"])
        self.feet: list[Json | None] = read_json(self._path).get("feet") or [None, None]
        self.is_foreign = self._is_unsaved = False
        self._forget_sources()
        for side in manifest["wiring"]["sides"]:
            if foot := self.feet[side]:
                fits = foot["measured_by"] in can_be_measured_by(manifest, side)
                self.by_imu[side] = foot["measured_by"] == BY_IMU
                if foot.get("model") == manifest["models"]["strike"]["hash"]:
                    self.imu_above_model_deg[side] = foot["imu_above_model_deg"]
                self.settle(side, foot["fsa_deg"] if fits else None)
                self.is_foreign = self.is_foreign or not fits

    def forget(self) -> None:
        super().__init__(self.wanted_steps)
        self.feet = [None, None]
        self.is_foreign, self._is_unsaved = False, True
        self._forget_sources()

    def note_difference(self, side: int, imu_above_model_deg: float) -> None:
        """Of a step that joins a baseline by the IMU."""
        mean_deg, steps = self.imu_above_model_deg[side], len(self.angles_deg[side]) + 1
        if mean_deg is not None:
            imu_above_model_deg = mean_deg + (imu_above_model_deg - mean_deg) / steps
        self.imu_above_model_deg[side] = imu_above_model_deg

    def _forget_sources(self) -> None:
        self.by_imu = [False, False]
        self.imu_above_model_deg: list[float | None] = [None, None]

    def save(self) -> bool:
        """Write the file if there is news, which stalls the chip. True if there was.

        Half of the wanted steps will do, should the run end here. Fewer were no run.
        """
        self.settle_full_feet()
        for side, angles_deg in enumerate(self.angles_deg):
            steps, foot = len(angles_deg), self.feet[side]
            if 2 * steps >= self.wanted_steps and not (foot and foot["steps"] == steps):
                self._is_unsaved = True
                model = self._manifest["models"]["strike"]["hash"]
                self.feet[side] = {
                    "fsa_deg": self.median_deg(side),
                    "steps": steps,
                    "wanted_steps": self.wanted_steps,
                    "date": self._session["date"],
                    "measured_by": BY_IMU if self.by_imu[side] else model,
                    "model": model,
                    "imu_above_model_deg": self.imu_above_model_deg[side],
                }
        if not self._is_unsaved:
            return False
        content = json.dumps({"version": 1, "runner": self._session["runner"], "feet": self.feet})
        try:
            with open(self._path, "w") as file:  # littlefs keeps the old content until it closes
                file.write(content)
            self._is_unsaved = False
        except OSError:
            pass  # it is tried again with the next write of the log
        return True


def path_for(runner: str) -> str:
    digest = hashlib.sha256(runner.encode().lower()).digest()
    return f"{FOLDER}/{binascii.hexlify(digest[:6]).decode()}.json"


def can_be_measured_by(manifest: "Json", side: int) -> "list[str]":
    """What can give a foot its angles. Each model, and the IMU, has a bias of its own."""
    imus = manifest["wiring"].get("imus", ())
    return [manifest["models"]["strike"]["hash"]] + [BY_IMU for imu in imus if imu["side"] == side]
