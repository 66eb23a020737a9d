"""Putting one shoe's clock on the other's, from nothing but the times of their landings.

In one run, the right foot lands at the same point of each left stride, however the strides vary.
A stride earlier or later it does so less exactly, and in another run it wanders. Landings cannot
tell which point that is, so it is taken to be the middle.
"""

from dataclasses import dataclass

import numpy as np

from solekit.recordings import Floats

FEWEST_STRIDES = 10
_LONGEST_STRIDE_S = 2.0
_MOST_DRIFT = 300e-6  # crystals are within about 50 parts in a million each
_FINEST_S = 0.002  # a board places a landing about this well
_WINDOW_STRIDES = 60
_WINDOWS = 5
_LEAST_OVERLAP = 0.5  # of the shorter log's strides


@dataclass(frozen=True)
class Clock:
    """From one board's seconds to another's."""

    offset_s: float = 0.0
    rate: float = 1.0

    def __call__(self, time_s: Floats) -> Floats:
        return self.offset_s + self.rate * time_s

    def inverse(self) -> "Clock":
        return Clock(-self.offset_s / self.rate, 1 / self.rate)

    def then(self, other: "Clock") -> "Clock":
        return Clock(other.offset_s + other.rate * self.offset_s, other.rate * self.rate)


@dataclass(frozen=True)
class Match:
    clock: Clock  # from the right board's to the left's
    strides: int  # that both boards saw
    score: float  # their number, each weighted by how well the feet agree in it


def match_landings(left_s: Floats, right_s: Floats) -> Match | None:
    """How two feet's landings, each in order, fit together. None if they are not of one run."""
    strides = _Strides(left_s, right_s)
    shorter = min(len(strides.middles_s), int((np.diff(right_s) < _LONGEST_STRIDE_S).sum()))
    if shorter < FEWEST_STRIDES:
        return None
    matches = [strides.follow(*guess) for guess in strides.guesses()]
    believable = [
        match
        for match in matches
        if match.strides >= max(FEWEST_STRIDES, _LEAST_OVERLAP * shorter)
        and match.score >= _least_agreement(match.strides) * match.strides
    ]
    return max(believable, key=lambda match: match.score, default=None)


def _least_agreement(strides: int) -> float:
    """A real runner's feet agree by about 0.75. Unrelated ones come near that only briefly."""
    return min(0.48, 0.3 + 1 / np.sqrt(strides))


class _Strides:
    """The left foot's strides, among which the right foot's landings are placed."""

    def __init__(self, left_s: Floats, right_s: Floats) -> None:
        self._right_s = right_s
        lengths_s = np.diff(left_s)
        usual_s = np.median(lengths_s) if len(lengths_s) else 0
        whole = lengths_s < min(_LONGEST_STRIDE_S, 1.6 * usual_s)  # no pause, and no missed step
        self._starts_s, self._lengths_s = left_s[:-1][whole], lengths_s[whole]
        self.middles_s = self._starts_s + self._lengths_s / 2
        changes_s = np.abs(np.concatenate([np.diff(left_s, 2), np.diff(right_s, 2)]))
        # About one step's variation, if steps vary independently.
        self._scale_s = max(_FINEST_S, 0.75 * np.median(changes_s) if len(changes_s) else 0)

    def guesses(self) -> set[tuple[int, int]]:
        """Right landings, each with a left stride that it may well lie in."""
        right_s, last = self._right_s, len(self.middles_s) - 1
        ends = range(3)  # boards are mostly on before the first step, and until after the last
        guesses = {(at, to) for at in ends for to in ends if not at * to}
        guesses |= {(len(right_s) - 1 - at, last - to) for at, to in guesses}
        for at in np.linspace(0, len(right_s), _WINDOWS + 2)[1:-1].astype(int):
            window_s = right_s[max(0, at - _WINDOW_STRIDES // 2) : at + _WINDOW_STRIDES // 2]
            errors_s = self._errors_s(window_s - right_s[at] + self.middles_s[:, None])
            errors_s -= np.nanmean(errors_s, axis=1, keepdims=True)
            guesses.add((int(at), int(self._agreement(errors_s).argmax())))
        return guesses

    def follow(self, at: int, to: int) -> Match:
        """Fit the clock around one landing and its stride, and then ever further from there."""
        since_s = self._right_s - self._right_s[at]
        offset_s, drift, reach_s = self.middles_s[to], 0.0, 15.0
        while True:
            near_s = since_s[np.abs(since_s) <= reach_s]
            errors_s = self._errors_s(offset_s + (1 + drift) * near_s)
            typical_s = np.nanmedian(np.abs(errors_s)) if np.isfinite(errors_s).any() else 0
            if (sound := np.abs(errors_s) <= 4 * typical_s + self._scale_s).sum() > 2:
                slope = np.polyfit(near_s[sound], errors_s[sound], 1)[0]
                change = np.clip(drift - slope, -_MOST_DRIFT, _MOST_DRIFT) - drift
                offset_s -= np.mean(errors_s[sound] + change * near_s[sound])
                drift += change
            if len(near_s) == len(since_s):
                break
            reach_s *= 2
        clock = Clock(float(offset_s - (1 + drift) * self._right_s[at]), float(1 + drift))
        errors_s = self._errors_s(clock(self._right_s))
        return Match(clock, int(np.isfinite(errors_s).sum()), self._score(errors_s))

    def _score(self, errors_s: Floats) -> float:
        """Fatigue or a new pace may move the right foot's point a little, over the minutes."""
        errors_s = errors_s[np.isfinite(errors_s)]
        parts = np.array_split(errors_s, max(1, len(errors_s) // _WINDOW_STRIDES))
        limit_s = 4 * self._scale_s
        return sum(
            float(self._agreement(part - np.clip(np.median(part), -limit_s, limit_s)))
            for part in parts
            if len(part)
        )

    def _errors_s(self, time_s: Floats) -> Floats:
        """From the middle of the stride that each time lies in. NaN if it lies in none."""
        stride = np.maximum(np.searchsorted(self._starts_s, time_s) - 1, 0)
        errors_s = time_s - self.middles_s[stride]
        return np.where(np.abs(errors_s) <= self._lengths_s[stride] / 2, errors_s, np.nan)

    def _agreement(self, errors_s: Floats) -> Floats:
        return np.nansum(np.exp(-0.5 * (errors_s / self._scale_s) ** 2), axis=-1)
