"""The program that a board runs from power-on. Ctrl-C always stops it, with the log saved."""

import gc
import json
import struct
import sys
from time import sleep_ms, ticks_add, ticks_diff, ticks_ms

import machine

from solekit_device import messages
from solekit_device.installation import SETTINGS_PATH, cop_meter, read_json, strike_meter
from solekit_device.link import Link
from solekit_device.viper import TYPE_CHECKING, const
from solekit_device.wearable.device import Device

if TYPE_CHECKING:
    from solekit_device.installation import Json

_TEND_EVERY_MS = const(20)
_STATUS_EVERY_MS = const(10_000)
_RESTART_AFTER_MS = const(2_000)


def main(slot: str) -> None:
    try:
        App(slot, read_json(slot + "/manifest.json"), read_json(SETTINGS_PATH)).serve()
    except Exception as error:  # noqa: BLE001 - out on a run, nobody can restart it by hand
        sys.print_exception(error)
        sleep_ms(_RESTART_AFTER_MS)
        machine.reset()


class App:
    """A board flashed without a profile has no `device`, and only replays."""

    def __init__(self, slot: str, manifest: "Json", settings: "Json") -> None:
        self._link = Link()
        self._meter = strike_meter(manifest)
        self._cop_meters = [cop_meter(slot, manifest, side) for side in (0, 1)]
        self._manifest, self._session = manifest, settings.get("session") or {}
        self._own_cop_meters = [
            meter if meter and meter.participant == self._session.get("runner") else None
            for meter in self._cop_meters
        ]
        wired = manifest["wiring"]
        self.device = Device(manifest, settings, self._meter, self._link) if wired else None
        self._watched = 0
        self._tend_ms = self._status_ms = self._watched_until_ms = ticks_ms()

    def serve(self) -> None:
        device = self.device
        try:
            if device:
                device.start()
            while True:
                self.turn()
                machine.idle()
        finally:
            if device:
                device.stop()
                if device.run:
                    device.run.log.write()

    def turn(self) -> None:
        device = self.device
        if device:
            device.drain()
            if device.signaller.pattern:
                device.signaller.update()
        now_ms = ticks_ms()
        if ticks_diff(now_ms, self._tend_ms) >= 0:
            self._tend_ms = ticks_add(now_ms, _TEND_EVERY_MS)
            self._tend()
        for kind, payload in self._link.turn():
            self._obey(kind, payload)

    def _tend(self) -> None:
        if self.device:
            self.device.tend()
        now_ms = ticks_ms()
        if ticks_diff(now_ms, self._status_ms) >= 0:
            self._post_status()
        if self._watched and self.device:
            if ticks_diff(now_ms, self._watched_until_ms) > 0:
                self._watched = 0
            elif self._link.is_idle():  # steps and status come first
                self._link.post(
                    self._watched, self.device.frame(self._watched, self._own_cop_meters)
                )

    def _obey(self, kind: int, payload: bytes) -> None:
        run = self.device and self.device.run
        if kind == messages.HELLO:
            self._post_status()
        elif kind == messages.DESCRIBE and self.device:
            self._link.post(messages.DESCRIPTION, json.dumps(self._description()).encode())
        elif kind == messages.WATCH and (run or payload[0] == messages.READINGS):
            self._watched = payload[0]
            self._watched_until_ms = ticks_add(ticks_ms(), messages.WATCH_LAPSES_MS)
        elif kind == messages.SET_BAND and run:
            run.coach.set_band(*struct.unpack("<2f", payload))
            self._post_status()
        elif kind == messages.REPLAY:
            self._replay(payload[0], payload[1])

    def _replay(self, task: int, side: int) -> None:
        from solekit_device import replay

        if self.device:
            self.device.stop()
        try:
            if task == messages.STRIKE_TASK:
                replay.replay_steps(self._link, self._meter, side)
            elif cop := self._cop_meters[side]:
                replay.replay_cop(self._link, cop)
        except replay.AbandonedError:
            pass  # the host, which never hears DONE, starts again
        if self.device:
            self.device.start()

    def _description(self) -> "Json":
        manifest, wiring = self._manifest, self._manifest["wiring"]
        layout = manifest["layout"]
        return {
            "runner": self._session.get("runner"),
            "phase": self._session.get("phase"),
            "sides": wiring["sides"],
            "rate_hz": wiring["rate_hz"],
            "virtual": manifest["virtual"],
            "strike": manifest["models"]["strike"],
            "layout": {key: layout[key] for key in layout if key != "area_mm2"},
        }

    def _post_status(self) -> None:
        self._status_ms = ticks_add(ticks_ms(), _STATUS_EVERY_MS)
        status: Json = self.device.status() if self.device else {"state": "replay_only"}
        status["installation"] = self._manifest["installation"]
        status["frames_dropped"] = self._link.dropped
        status["free_heap_bytes"] = gc.mem_free()
        self._link.post(messages.STATUS, json.dumps(status).encode())
