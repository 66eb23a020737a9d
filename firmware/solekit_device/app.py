"""The program that a board runs from power-on. Ctrl-C always stops it, with the log saved."""

import gc
import json
import struct
import sys
from time import sleep_ms, ticks_add, ticks_diff, ticks_ms

import machine

from solekit_device import messages, records
from solekit_device.console import Console
from solekit_device.installation import SETTINGS_PATH, cop_meter, read_json, strike_meter
from solekit_device.link import Link
from solekit_device.viper import TYPE_CHECKING, const, micropython
from solekit_device.wearable.device import Device

if TYPE_CHECKING:
    from solekit_device.installation import Json

_CHORES_EVERY_MS = const(200)
_STREAM_EVERY_MS = const(20)
_LISTEN_EVERY_MS = const(60)
_CUE_IS_NEAR_US = const(20_000)  # then an answer to the host would delay it
_HOST_GONE_AFTER_MS = const(3_000)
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
        self._link = Link(Console())
        self._meter = strike_meter(manifest)
        self._cop_meters = [cop_meter(slot, manifest, side) for side in (0, 1)]
        self._manifest, self._session = manifest, settings.get("session") or {}
        self._own_cop_meters = [
            meter if meter and meter.participant == self._session.get("runner") else None
            for meter in self._cop_meters
        ]
        wired = manifest["wiring"]
        self.device = Device(manifest, settings, self._meter) if wired else None
        self._watched = 0  # the kind of message that the host has asked to be streamed
        self._host_is_near = False
        self._chores_due_ms = self._listen_due_ms = self._host_gone_ms = ticks_ms()

    def serve(self) -> None:
        device = self.device
        gc.threshold(-1)  # from here on it collects when it writes the log, or when it must
        try:
            if device:
                device.start()
            self._answer_status()
            self._note_host()  # one that has restarted the board waits for this
            while True:
                self.turn()
        finally:
            if device:
                device.stop()
                if device.run:
                    device.run.save()

    @micropython.native
    def turn(self) -> None:
        """Sleep until there is something to do, and do it. Only a host makes it hurry."""
        device, link, near = self.device, self._link, self._host_is_near
        if device:
            device.work(_STREAM_EVERY_MS if near else _CHORES_EVERY_MS)
        else:
            sleep_ms(1)
        now_ms = ticks_ms()
        if ticks_diff(now_ms, self._chores_due_ms) >= 0:
            self._chores_due_ms = ticks_add(now_ms, _CHORES_EVERY_MS)
            if near and ticks_diff(now_ms, self._host_gone_ms) > 0:
                self._host_is_near = False
            if device:
                device.do_chores()
        elif not near:
            return

        late_ms = ticks_diff(now_ms, self._listen_due_ms)
        if 0 <= late_ms < _LISTEN_EVERY_MS and device and (run := device.run):
            late_ms = -1 if run.can_wait_us <= _CUE_IS_NEAR_US else late_ms
        if not device or late_ms >= 0:
            self._listen_due_ms = ticks_add(now_ms, _LISTEN_EVERY_MS)
            for kind, payload in link.receive():
                self._obey(kind, payload)
                self._note_host()
        snapshot = device and device.snapshot
        if snapshot and snapshot.has_sample and not link.outbox:  # steps and answers come first
            link.post(self._watched, snapshot.payload())
        if link.outbox:
            link.write_some()

    def _note_host(self) -> None:
        self._host_is_near, self._listen_due_ms = True, ticks_ms()
        self._host_gone_ms = ticks_add(ticks_ms(), _HOST_GONE_AFTER_MS)

    def _obey(self, kind: int, payload: bytes) -> None:
        device = self.device
        run = device and device.run
        if kind == messages.HELLO:
            self._answer_status(payload.decode())
        elif kind == messages.DESCRIBE and device:
            self._link.answer(messages.DESCRIPTION, json.dumps(self._description()).encode())
        elif kind == messages.WATCH and device and (run or payload[0] != messages.FORCES):
            if payload[0] != self._watched:
                self._watched = payload[0]
                device.watch(self._watched, self._own_cop_meters)
            if run:
                run.judge.link = self._link if self._watched else None
        elif kind == messages.SET_BAND and run:
            run.coach.set_band(*struct.unpack("<2fB", payload))
            self._answer_status()
        elif kind == messages.DROP_RUN and device:
            device.drop_run()
        elif kind == messages.REPLAY:
            self._replay(payload[0], payload[1])

    def _replay(self, task: int, side: int) -> None:
        from solekit_device import replay

        if self.device:
            self.device.stop()
        try:
            if task == messages.STRIKE_TASK:
                replay.replay_steps(self._link, self._meter, side)
            elif task == messages.IMU_TASK:
                from solekit_device.imu.meter import ImuMeter

                imu = ImuMeter(side, self._meter.period_us)
                replay.replay_steps(self._link, self._meter, side, imu)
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
            "feedback": self._session.get("feedback"),
            "sides": wiring["sides"],
            "rate_hz": wiring["rate_hz"],
            "virtual": manifest["virtual"],
            "log_version": records.VERSION,
            "strike": manifest["models"]["strike"],
            "layout": {key: layout[key] for key in layout if key != "area_mm2"},
        }

    def _answer_status(self, token: str = "") -> None:
        status: Json = self.device.status() if self.device else {"state": "replay_only"}
        status["installation"] = self._manifest["installation"]
        status["frames_dropped"] = self._link.dropped
        status["token"] = token
        self._link.answer(messages.STATUS, json.dumps(status).encode())
