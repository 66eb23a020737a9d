"""A serial port that speaks the firmware's frames, sends what a test tells it, and can vanish."""

import json
import os
import select
import struct
import tty
from contextlib import suppress
from threading import Event, Lock, Thread

from solekit.layouts import built_in_layout
from solekit_device import messages, records
from solekit_device.framing import Decoder, Encoder
from tests.host.runs.made_logs import PERIOD_US


class ScriptedBoard:
    def __init__(self, link):
        self.port, self._link = str(link), link
        self.received = b""
        self.forces_n = [600, 200, 0, 0]
        self.baselines_deg = (10, 14)
        self.aligned_mm = [float("nan")] * 4
        self.description = {
            "runner": "R01",
            "phase": "feedback",
            "sides": [0, 1],
            "rate_hz": 100,
            "virtual": True,
            "log_version": records.VERSION,
            "strike": {"hash": "abc123", "period_us": PERIOD_US, "caveat": "Unvalidated: a trial."},
            "layout": built_in_layout("two-zone").to_json(),
        }
        self._sending, self._thread = Lock(), None
        self.restart()

    def restart(self):
        self._watched = None
        self.status = {
            "state": "ready",
            "time_ms": 0,
            "gaps": 0,
            "overruns": 0,
            "faulty_cells": [],
            "bands_deg": [None, None],
            "band_deg": (-3, 3),
            "relative": True,
            "cueing": True,
            "log_minutes_left": 200,
            "log_full": False,
        }
        if self._thread:
            self.send_status()

    def plug_in(self):
        self._board_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self._board_end, False)
        self._encoder, self._unplugged = Encoder(), Event()
        self._link.symlink_to(os.ttyname(self._host_end))
        self._thread = Thread(target=self._serve)
        self._thread.start()

    def unplug(self):
        if self._thread:
            self._unplugged.set()
            self._thread.join()
            self._thread = None
            self._link.unlink()
            os.close(self._board_end)
            os.close(self._host_end)

    def send(self, kind, payload):
        with self._sending, suppress(BlockingIOError):
            os.write(self._board_end, self._encoder.encode(kind, payload))

    def send_steps(self, rows):
        for row in rows:
            self.send(messages.RUN_STEP, row)

    def send_status(self, token=""):
        self.send(messages.STATUS, json.dumps({**self.status, "token": token}).encode())

    def _serve(self):
        decoder = Decoder()
        while not self._unplugged.is_set():
            self.status["time_ms"] += 20
            if select.select([self._board_end], [], [], 0.02)[0]:
                self.received += (data := os.read(self._board_end, 4096))
                for kind, payload in decoder.feed(data):
                    self._obey(kind, payload)
            elif self._watched:
                logged = [10 * force_n + records.FORCE_OFFSET_DN for force_n in self.forces_n]
                self.send(
                    self._watched,
                    struct.pack(f"<I{len(logged)}H{len(logged)}f", 0, *logged, *self.aligned_mm),
                )

    def _obey(self, kind, payload):
        if kind == messages.DESCRIBE:
            self.send(messages.DESCRIPTION, json.dumps(self.description).encode())
        elif kind == messages.WATCH:
            ready = self.status["state"] == "ready"
            self._watched = payload[0] if ready or payload[0] == messages.READINGS else None
        elif kind == messages.SET_BAND:
            low, high, relative = struct.unpack("<2fB", payload)
            zeros = self.baselines_deg if relative else (0, 0)
            self.status["bands_deg"] = [(zero + low, zero + high) for zero in zeros]
            self.status |= {"band_deg": (low, high), "relative": bool(relative)}
            self.send_status()
        elif kind == messages.HELLO:
            self.send_status(payload.decode())
