import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solekit.align.saved import AlignerAbout
from solekit.errors import SolekitError
from solekit.model_file import parse_model
from solekit.strike import starter_model
from solekit.strike.model import AboutStrike

MODEL = starter_model()
CONTENT = MODEL.to_bytes()


def parsed(content):
    return parse_model(content, AboutStrike, name="m.model")


def with_header(change):
    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(CONTENT)) as old, zipfile.ZipFile(edited, "w") as new:
        header = json.loads(old.read("model.json"))
        change(header)
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "model.json" else old.read(name))
    return edited.getvalue()


def test_a_model_comes_back_the_same():
    again = parsed(CONTENT)
    assert (again.about, again.hash, again.to_bytes()) == (MODEL.about, MODEL.hash, CONTENT)
    rows = MODEL.typical_inputs
    assert np.array_equal(again.regressor.predict(rows), MODEL.regressor.predict(rows))


@given(st.integers(0, len(CONTENT) - 1), st.integers(0, 255))
def test_a_cut_or_a_damaged_byte_is_refused_or_harmless(at, flip):
    spoilt = CONTENT[:at] + (bytes([CONTENT[at] ^ flip]) + CONTENT[at + 1 :] if flip else b"")
    try:
        outcome = parsed(spoilt).to_bytes() == CONTENT
    except SolekitError as error:
        outcome = "m.model is damaged" in str(error)
    assert outcome


def test_a_later_version_asks_for_an_update():
    with pytest.raises(SolekitError, match="later solekit"):
        parsed(with_header(lambda header: header.update(version=2)))


def test_a_model_for_other_zones_is_refused():
    with pytest.raises(SolekitError, match="sensor layout with the zones heel, mid, toe"):
        parsed(with_header(lambda header: header["about"].update(zones=["heel", "mid", "toe"])))


def test_a_model_of_another_kind_is_named():
    with pytest.raises(SolekitError, match=r"of the kind 'strike'. This needs 'aligner'"):
        parse_model(CONTENT, AlignerAbout, name="m.model")
