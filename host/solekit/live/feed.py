"""The latest news of each kind, for any number of readers, in memory that never grows."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from threading import Condition
from typing import Any

KEPT_STEPS = 80


@dataclass(frozen=True)
class News:
    serial: int
    kind: str
    content: dict[str, Any]  # as JSON holds it, with None for NaN


class Feed:
    """Readers have no queues. One that falls behind skips to the present, and delays nobody."""

    def __init__(self) -> None:
        self.closed = False
        self._changed = Condition()
        self._serial = 0
        self._latest: dict[str, News] = {}
        self._steps: deque[News] = deque(maxlen=KEPT_STEPS)

    def publish(self, kind: str, content: Mapping[str, Any]) -> None:
        """A `step` joins those before it, which a `setup` clears. Other news replaces its kind."""
        plain = _without_nan(content)
        with self._changed:
            self._serial += 1
            news = News(self._serial, kind, plain)
            if kind == "step":
                self._steps.append(news)
            else:
                self._latest[kind] = news
            if kind == "setup":
                self._steps.clear()
                self._latest.pop("forces", None)
            self._changed.notify_all()

    def since(self, serial: int, *, timeout_s: float) -> list[News]:
        """What came after `serial`, in order, as soon as there is any. Start from 0."""
        with self._changed:
            self._changed.wait_for(lambda: self._serial > serial or self.closed, timeout_s)
            fresh = [
                news for news in (*self._latest.values(), *self._steps) if news.serial > serial
            ]
        return sorted(fresh, key=lambda news: news.serial)

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()


def _without_nan(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _without_nan(item) for key, item in value.items()}
    return [_without_nan(item) for item in value] if isinstance(value, list | tuple) else value
