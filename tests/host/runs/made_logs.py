"""Steps and logs whose every number is chosen, packed as the firmware packs them."""

import json
import math
import struct
import zlib

from solekit_device import records

PERIOD_US = 10_000
NO_BAND = (math.nan, math.nan)


def step_row(number, fsa_deg, *, band=NO_BAND, cued=False, novelty=0.5, quality=0):
    """The feet alternate at 150 steps a minute. The left stands for 0.22 s, the right for 0.18."""
    side, cue = number % 2, records.NO_CUE
    if quality or math.isnan(fsa_deg):
        verdict = records.UNMEASURED
    elif novelty > 1:
        verdict = records.UNFAMILIAR
    elif band is NO_BAND:
        verdict = records.BASELINE
    elif fsa_deg > band[1]:
        verdict, cue = records.ABOVE, records.TOO_HIGH
    elif fsa_deg < band[0]:
        verdict, cue = records.BELOW, records.TOO_LOW
    else:
        verdict = records.IN_BAND
    timing = (100 + 40 * number, (22, 18)[side], 0)
    judged = (quality, verdict, cue * cued, 0, 0, fsa_deg, 3.0, 3.0, novelty, *NO_BAND, *band)
    return struct.pack(records.STEP_FORMAT, *timing, side, *judged)


def steps_at(angles_deg, **options):
    return [step_row(number, angle, **options) for number, angle in enumerate(angles_deg)]


def write_log(parent, rows, *, phase="run", runner="R01", number=1, feedback=True, **manifest):
    """As `solekit download` would, and return the log's folder."""
    strike = {"period_us": PERIOD_US, "hash": "abc123", "caveat": manifest.pop("caveat", None)}
    session = {"runner": runner, "phase": phase, "date": "2026-05-01", "feedback": feedback}
    header = {
        "version": records.VERSION,
        "manifest": {"virtual": False, "models": {"strike": strike}, **manifest},
        "settings": {"session": session},
    }
    batches = [b"".join(rows[start : start + 50]) for start in range(0, len(rows), 50)]
    content = _record(records.HEADER, json.dumps(header).encode())
    content += b"".join(_record(records.STEPS, batch) for batch in batches)
    folder = parent / f"{zlib.adler32(content):08x}_{number:04}"  # so that names tell no order
    folder.mkdir(parents=True)
    (folder / "board.log").write_bytes(content)
    return folder


def _record(kind, payload):
    body = struct.pack(records.PREFIX_FORMAT, kind, len(payload)) + payload
    return body + struct.pack("<I", zlib.crc32(body))
