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

_TEND_EVERY_MS = const(200)
_STREAM_EVERY_MS = const(20)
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
        self._watched, self._attentive = 0, False
        self._tend_ms = self._status_ms = self._attentive_until_ms = ticks_ms()

    def serve(self) -> None:
        device = self.device
        gc.threshold(-1)  # from here on it collects when it writes the log, or when it must
        try:
            if device:
                device.start()
            while True:
                self.turn()
        finally:
            if device:
                device.stop()
                if device.run:
                    device.run.log.write()

    def turn(self) -> None:
        """Wait for something to do, and do it. It hurries only while a host is talking to it."""
        device, link, attentive = self.device, self._link, self._attentive
        if device:
            device.work(attentive)
        else:
            machine.idle()
        tending = ticks_diff(ticks_ms(), self._tend_ms) >= 0
        if tending:
            self._tend()
        if tending or attentive or link.outbox:
            for kind, payload in link.turn():
                self._obey(kind, payload)
                self._attentive = True
                self._attentive_until_ms = ticks_add(ticks_ms(), messages.WATCH_LAPSES_MS)

    def _tend(self) -> None:
        now_ms, device = ticks_ms(), self.device
        self._tend_ms = ticks_add(now_ms, _STREAM_EVERY_MS if self._watched else _TEND_EVERY_MS)
        if self._attentive and ticks_diff(now_ms, self._attentive_until_ms) > 0:
            self._attentive, self._watched = False, 0
        if ticks_diff(now_ms, self._status_ms) >= 0:
            self._post_status()
        if device:
            if self._watched and not self._link.outbox:  # steps and status come first
                self._link.post(self._watched, device.frame(self._watched, self._own_cop_meters))
            device.tend()

    def _obey(self, kind: int, payload: bytes) -> None:
        run = self.device and self.device.run
        if kind == messages.HELLO:
            self._post_status(payload.decode())
        elif kind == messages.DESCRIBE and self.device:
            self._link.post(messages.DESCRIPTION, json.dumps(self._description()).encode())
        elif kind == messages.WATCH and (run or payload[0] == messages.READINGS):
            self._watched, self._tend_ms = payload[0], ticks_ms()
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

    def _post_status(self, token: str = "") -> None:
        self._status_ms = ticks_add(ticks_ms(), _STATUS_EVERY_MS)
        status: Json = self.device.status() if self.device else {"state": "replay_only"}
        status["installation"] = self._manifest["installation"]
        status["frames_dropped"] = self._link.dropped
        status["token"] = token
        self._link.post(messages.STATUS, json.dumps(status).encode())
