"""What a reader is told about a file, and what it finds there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from solekit.files.source import Source
from solekit.layouts import Layout
from solekit.recordings import (
    Channel,
    Floats,
    Foot,
    Imu,
    InsoleRecording,
    MarkerRecording,
    Origin,
    PlateRecording,
    Side,
)

ONLY_AN_IMU = "It holds an IMU but no pressure, which tells when each foot lands and rests."


@dataclass(frozen=True)
class Hints:
    """What the user says about a file that does not say it itself."""

    layout: Layout | None = None
    columns: Sequence[str] = ()
    rate_hz: float | None = None


@dataclass(frozen=True, eq=False)
class Contents:
    """Everything in one file. A C3D or Vicon file can hold both markers and plates."""

    format: str
    frames: int
    """Rows of data as the file has them; those of the markers, where there are plates too."""
    rate_hz: float | None
    insole: InsoleRecording | None = None
    markers: MarkerRecording | None = None
    plates: PlateRecording | None = None
    unnamed: Mapping[str, Floats] = field(default_factory=dict)
    """The columns of a table that is none of the three, until the user names them."""
    advice: str = ""
    """What the user must tell us for `unnamed` to become a recording."""
    lone_imu: Mapping[Side, Imu] = field(default_factory=dict)
    """That of a file without pressure."""

    @property
    def imu(self) -> Mapping[Side, Imu]:
        return self.insole.imu if self.insole else self.lone_imu

    @property
    def origin(self) -> Origin:
        recording = self.insole or self.plates or self.markers
        return recording.origin if recording else "recorded"

    def with_origin(self, origin: Origin) -> Self:
        """The same contents, with every recording in them marked."""
        return replace(self, **{kind: replace(r, origin=origin) for kind, r in self.held.items()})

    def with_notes(self, notes: tuple[str, ...]) -> Self:
        held = self.held.items()
        return replace(self, **{kind: replace(r, notes=r.notes + notes) for kind, r in held})

    @property
    def held(self) -> dict[str, InsoleRecording | MarkerRecording | PlateRecording]:
        kinds = {"insole": self.insole, "plates": self.plates, "markers": self.markers}
        return {kind: recording for kind, recording in kinds.items() if recording}


def insole_contents(
    source: Source,
    format: str,
    frames: int,
    rate_hz: float,
    feet: Mapping[Side, Foot | None],
    *,
    channels: Mapping[str, Channel] | None = None,
    calibrated: bool = True,
    imu: Mapping[Side, Imu] | None = None,
) -> Contents:
    """The contents of an insole's file, without the feet that have no samples."""
    worn: dict[Side, Foot] = {side: foot for side in sorted(feet) if (foot := feet[side])}
    if imu and not worn:
        return Contents(format, frames, rate_hz, advice=ONLY_AN_IMU, lone_imu=imu)
    if not worn:
        raise source.error("every force in it is missing. Check that the insoles were connected.")
    insole = InsoleRecording(
        source.name, rate_hz, worn, calibrated=calibrated, channels=channels or {}, imu=imu or {}
    )
    return Contents(format, frames, rate_hz, insole=insole)
