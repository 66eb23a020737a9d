"""Decides what to tell the runner. On target, it says nothing."""

from solekit_device import records
from solekit_device.features import HEEL_UP_LOWEST_DEG
from solekit_device.viper import TYPE_CHECKING, const, micropython
from solekit_device.wearable.baseline import Baseline

if TYPE_CHECKING:
    from solekit_device.installation import Json

_FOREFOOT_BELOW_DEG = const(-2)  # Altman and Davis's -1.6, in whole degrees

_MINUTE_MS = const(60_000)
_CADENCE_CUE_EVERY_MS = const(10_000)
_LONGEST_STRIDE_MS = const(1_200)
_STRIDES_TO_SETTLE = const(8)

_TOLERATED_MISSES = const(12)  # steps of either foot without an angle from one of them
_FIRST_REMINDER_MS = const(30_000)
_LAST_REMINDER_MS = const(300_000)


class Coach:
    """`bands` holds each foot's (lowest, highest) angle, or None while it is being placed.

    A relative band is measured from each foot's own baseline, as a model's bias differs between
    them. The first steps give the baseline, unless it is known already.
    """

    def __init__(
        self, session: "Json", sides: "list[int]", baseline: "Baseline | None" = None
    ) -> None:
        self._session = session
        self._sides = sides
        self.baseline = baseline or Baseline(session["baseline_steps"])
        self.bands: list[tuple[float, float] | None] = [None, None]
        self.set_band(session["band_deg"][0], session["band_deg"][1], session["relative"])
        self._started_ms = -1  # when the first step was judged against a band

        self._landed_ms = [-_LONGEST_STRIDE_MS, -_LONGEST_STRIDE_MS]
        self._stride_ms = self._strides = self._cadence_due_ms = 0

        self._misses = [0, 0]
        self._reminder_due_ms = 0
        self._reminder_ms = _FIRST_REMINDER_MS

    def set_band(self, lowest_deg: float, highest_deg: float, relative: bool = False) -> None:
        self.band_deg, self.relative = (lowest_deg, highest_deg), relative
        self.place_bands()

    def place_bands(self) -> None:
        """Call this after changing the baseline."""
        lowest_deg, highest_deg = self.band_deg
        self.baseline.settle_full_feet()
        self._is_open = self.baseline.is_open
        self.bands = [
            None if zero_deg is None else (zero_deg + lowest_deg, zero_deg + highest_deg)
            for zero_deg in (self.baseline.fsa_deg if self.relative else (0.0, 0.0))
        ]

    def judge(self, side: int, fsa_deg: float, novelty: float, heel_up: bool = False) -> int:
        """The verdict on a step that was measured.

        The interval's width plays no part: most of it is a bias that one runner's steps share.
        """
        if not (novelty <= 1 and fsa_deg == fsa_deg):  # NaN fails both
            return records.UNFAMILIAR
        band = self.bands[side]
        if self._is_open[side]:
            self._add_to_baseline(side, fsa_deg)
        if band is None:
            return records.BASELINE
        if heel_up:  # all that pressure then tells is that this was a forefoot strike
            if fsa_deg < band[0] and band[0] >= _FOREFOOT_BELOW_DEG:
                return records.BELOW
            if fsa_deg <= band[1] or fsa_deg < _FOREFOOT_BELOW_DEG:
                holds_any = band[0] <= HEEL_UP_LOWEST_DEG and fsa_deg <= band[1]
                return records.IN_BAND if holds_any else records.UNCERTAIN
        if fsa_deg > band[1]:
            return records.ABOVE
        return records.BELOW if fsa_deg < band[0] else records.IN_BAND

    def cue(self, verdict: int, now_ms: int) -> int:
        if verdict < records.IN_BAND:
            return records.NO_CUE
        if self._started_ms < 0:
            self._started_ms = now_ms
        if not self._scheduled(now_ms - self._started_ms):
            return records.NO_CUE
        if verdict == records.IN_BAND or verdict == records.UNCERTAIN:
            return self._cadence_cue(now_ms)
        return records.TOO_HIGH if verdict == records.ABOVE else records.TOO_LOW

    def is_cueing(self, now_ms: int) -> bool:
        """Whether feedback is on at this point of its schedule."""
        return self._scheduled(now_ms - self._started_ms if self._started_ms >= 0 else 0)

    @micropython.native
    def note_step(self, side: int, verdict: int, landed_ms: int) -> None:
        """Keep track of the cadence, and of whether each foot is being measured."""
        stride_ms = landed_ms - self._landed_ms[side]
        self._landed_ms[side] = landed_ms
        if stride_ms < _LONGEST_STRIDE_MS:
            self._strides = min(self._strides + 1, _STRIDES_TO_SETTLE)
            self._stride_ms += round((stride_ms - self._stride_ms) / self._strides)
        else:
            self._strides = 0
        for foot in self._sides:
            self._misses[foot] += 1
        if verdict >= records.BASELINE:
            self._misses[side] = 0

    def should_warn(self, now_ms: int, broken: bool) -> bool:
        """Whether to signal "cannot measure" now. It comes ever more rarely while that lasts."""
        if not broken and max(self._misses) <= _TOLERATED_MISSES:
            self._reminder_ms = _FIRST_REMINDER_MS
            return False
        if now_ms < self._reminder_due_ms:
            return False
        self._reminder_due_ms = now_ms + self._reminder_ms
        self._reminder_ms = min(2 * self._reminder_ms, _LAST_REMINDER_MS)
        for foot in self._sides:  # a runner who has stopped is not reminded again
            self._misses[foot] = min(self._misses[foot], _TOLERATED_MISSES)
        return True

    def _add_to_baseline(self, side: int, fsa_deg: float) -> None:
        self.baseline.add(side, fsa_deg)
        if self.relative and not self._is_open[side]:
            self.place_bands()

    @micropython.native
    def _scheduled(self, elapsed_ms: int) -> bool:
        """As feedback fades, it fills an ever shorter start of each minute."""
        session = self._session
        for start_min, end_min in session["silent_min"]:
            if start_min * _MINUTE_MS <= elapsed_ms < end_min * _MINUTE_MS:
                return False
        if not session["feedback"] or not session["fade_min"]:
            return session["feedback"]
        minute, within_ms = divmod(elapsed_ms, _MINUTE_MS)
        return within_ms < (1 - minute / session["fade_min"]) * _MINUTE_MS

    def _cadence_cue(self, now_ms: int) -> int:
        band = self._session["cadence_spm"]
        if not band or self._strides < _STRIDES_TO_SETTLE or now_ms < self._cadence_due_ms:
            return records.NO_CUE
        cadence_spm = 2 * _MINUTE_MS / self._stride_ms
        if band[0] <= cadence_spm <= band[1]:
            return records.NO_CUE
        self._cadence_due_ms = now_ms + _CADENCE_CUE_EVERY_MS
        return records.TOO_SLOW if cadence_spm < band[0] else records.TOO_FAST
