"""The onset features from the first 70 ms of a contact, while the foot is still down.

The peak and the stance are not known by then, so those of the foot's last step stand in. That
also tells walking, whose stance is twice as long, from running.
"""

from solekit_device.onset import RISE_NAMES, OnsetFeatures
from solekit_device.step import LONG, MAX_SAMPLES, Step
from solekit_device.viper import const

_WINDOW_US = const(70_000)  # leaves 10 ms of the promised 80 for resampling and the model

# A foot's first step has only its own window to go by. These are medians of the runners of
# Fukuchi et al. 2017, none of whom stayed below 750 N for so long.
_FIRST_PEAK_PCT = const(118)  # of the peak within the window
_FIRST_SHARE = const(12_300)  # three quarters
_RUNNING_STANCE_US = const(240_000)
_RUNNING_FROM_CN = const(70_000)
_WALKING_STANCE_US = const(700_000)


class EarlyFeatures(OnsetFeatures):
    names = RISE_NAMES + ("last_fore_share_stance", "last_stance_s")

    def __init__(self, step: Step, period_us: int) -> None:
        super().__init__(step, period_us)
        self.early_samples = max(2, _WINDOW_US // period_us)
        self._has_stepped = False

    def measure(self) -> None:
        if not self._has_stepped:
            self._guess_scale()
        self._describe_rise()

    def remember(self) -> None:
        if self._step.has_forces():
            self._take_scale()
            self._has_stepped = True
        elif self._step.quality == LONG:
            self._stance_samples = MAX_SAMPLES

    def _guess_scale(self) -> None:
        self._take_scale()
        stance_us = _RUNNING_STANCE_US if self._peak_cn > _RUNNING_FROM_CN else _WALKING_STANCE_US
        self._stance_samples = stance_us // self._period_us
        self._stance_share = _FIRST_SHARE
        self._peak_cn = self._peak_cn * _FIRST_PEAK_PCT // 100
