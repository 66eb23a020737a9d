"""A light for a camera to see, so that a video can be put on the log's clock."""

from machine import Pin

from solekit_device import records
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from solekit_device.wearable.log import Log

_FLASH_MS = const(150)


class SyncLed:
    """Call `toggle` once `due_ms` has come."""

    def __init__(self, pin: int, log: "Log") -> None:
        self.is_lit = False
        self.due_ms = self._flashes = 0
        self._pin, self._log = Pin(pin, Pin.OUT, value=0), log

    def toggle(self, now_ms: int) -> None:
        """Flash after pauses of one to ten seconds, so that no flash is mistaken for another."""
        self.is_lit = lit = not self.is_lit
        self._pin(lit)
        self._log.add_event(now_ms, 0, records.SYNC_LED, lit)
        self._flashes += lit
        pause_ms = 1_000 * (1 + (self._flashes - 1) % 10)
        self.due_ms = now_ms + (_FLASH_MS if lit else pause_ms)
