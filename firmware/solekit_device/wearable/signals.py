"""Plays cues on a buzzer, a vibration motor and an LED, without ever waiting."""

from time import ticks_add, ticks_diff, ticks_ms

from machine import PWM, Pin

from solekit_device import records
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from solekit_device.installation import Json

# Pitch in Hz (zero for a pause) and length in ms, in turn. The rhythms differ too, as a motor and
# an LED have no pitch. A cue about the angle ends before the other foot's is due.
PATTERNS = {
    records.TOO_HIGH: (3000, 120),
    records.TOO_LOW: (1200, 70, 0, 60, 1200, 70),
    records.TOO_SLOW: (1500, 60, 0, 60, 1900, 60, 0, 60, 2300, 60, 0, 60, 2700, 60),
    records.TOO_FAST: (2000, 500),
    records.CANNOT_MEASURE: (500, 300, 0, 150, 500, 300, 0, 150, 500, 300),
    records.NEW_BASELINE: (2500, 200, 0, 100, 1800, 200, 0, 100, 1000, 600),
}
_HALF_DUTY = const(32_768)
_SLACK_MS = const(5)  # either way, so that a tone changes when a sample wakes the chip anyway


class Signaller:
    def __init__(self, wiring: "Json") -> None:
        buzzer_pin = wiring["buzzer_pin"]
        self._buzzer = None if buzzer_pin is None else PWM(Pin(buzzer_pin), freq=1000, duty_u16=0)
        self._switched = [Pin(pin, Pin.OUT, value=0) for pin in wiring["switched_pins"]]
        self.pattern: tuple[int, ...] = ()  # what is playing
        self._at = 0
        self._due_ms = ticks_ms()

    def play(self, cue: int) -> bool:
        """Begin a cue, unless another is under way."""
        if self.pattern or cue == records.NO_CUE:
            return False
        self.pattern, self._at = PATTERNS[cue], 0
        self._next_tone()
        return True

    def due_in_ms(self) -> int:
        """How long `update` can wait, while there is a `pattern`."""
        return ticks_diff(self._due_ms, ticks_ms()) + _SLACK_MS

    def update(self) -> None:
        if ticks_diff(self._due_ms, ticks_ms()) > _SLACK_MS:
            return
        if self._at == len(self.pattern):
            self.silence()
        else:
            self._next_tone()

    def silence(self) -> None:
        self.pattern = ()
        self._sound(0)

    def _next_tone(self) -> None:
        pattern, at = self.pattern, self._at
        self._sound(pattern[at])
        self._due_ms = ticks_add(ticks_ms(), pattern[at + 1])
        self._at = at + 2

    def _sound(self, pitch_hz: int) -> None:
        if self._buzzer:
            if pitch_hz:
                self._buzzer.freq(pitch_hz)
            self._buzzer.duty_u16(_HALF_DUTY if pitch_hz else 0)
        for pin in self._switched:
            pin(pitch_hz > 0)
