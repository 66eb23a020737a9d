"""The log's format, from bytes built here as the manual describes them."""

import json
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solekit.errors import SolekitError
from solekit.layouts import built_in_layout
from solekit.runs.logs import parse_log

HEADER = {
    "version": 1,
    "manifest": {
        "virtual": False,
        "models": {"strike": {"hash": "abc", "period_us": 10_000}},
        "wiring": {"rate_hz": 100, "cells": [{"side": 1}, {"side": 1}]},
        "layout": built_in_layout("two-zone").to_json(),
    },
    "settings": {"session": {"runner": "R1", "phase": "before", "date": "2027-01-02"}},
}


def record(kind, payload):
    body = struct.pack("<BH", kind, len(payload)) + payload
    return body + struct.pack("<I", zlib.crc32(body))


def step(first_sample):
    return record(
        2, struct.pack("<IHHBBBB5e", first_sample, 25, 128, 1, 0, 4, 1, 12.5, 4, 0.5, 0, 8)
    )


START = record(1, json.dumps(HEADER).encode())
LOG = START + b"".join(step(70 * number) for number in range(1, 11))


def test_a_version_1_log_opens_whole():
    samples = struct.pack("<IHHH", 70_000, 250, 2000, 3234)
    log = parse_log(
        LOG + record(3, struct.pack("<IHBB", 1500, 10, 0, 1)) + record(4, samples), "log"
    )
    assert log.steps.iloc[0].dropna().to_dict() == {
        "runner": "R1",
        "phase": "before",
        "date": "2027-01-02",
        "side": "right",
        "contact_time_s": 0.695,
        "stance_duration_s": 0.25,
        "quality": "ok",
        "fsa_deg": 12.5,
        "strike": "rearfoot",
        "fsa_low_deg": 8.5,
        "fsa_high_deg": 16.5,
        "novelty": 0.5,
        "unfamiliar": False,
        "fsa_source": "pressure",
        "band_low_deg": 0,
        "band_high_deg": 8,
        "verdict": "above",
        "cue": "too_high",
        "gait": "",
        "model": "abc",
    }
    assert log.events.to_numpy().tolist() == [[1.5, 0.01, "trigger", 1]]
    assert log.samples.feet["right"].time_s.tolist() == [70.00025]
    assert log.samples.feet["right"].force_n.tolist() == [[0, 123.4]]


@given(st.integers(len(START), len(LOG) - 1), st.integers(0, 255))
def test_a_cut_or_a_damaged_byte_loses_only_the_tail(at, flip):
    spoilt = LOG[:at] + bytes([LOG[at] ^ flip]) + LOG[at + 1 :] if flip else LOG[:at]
    log, whole = parse_log(spoilt, "log"), (at - len(START)) // len(step(0))
    assert log.steps["contact_time_s"].tolist() == pytest.approx(
        [0.695 + 0.7 * n for n in range(whole)]
    )
    assert log.lost_bytes == len(spoilt) - len(START) - whole * len(step(0))


def test_what_is_no_log_or_a_later_one_is_refused():
    with pytest.raises(SolekitError, match="not a solekit log"):
        parse_log(b"time_s,left_heel_n\n", "log")
    with pytest.raises(SolekitError, match="later solekit"):
        parse_log(record(1, json.dumps(HEADER | {"version": 3}).encode()), "log")
