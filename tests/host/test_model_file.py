import io
import json
import tracemalloc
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


def with_members(members, compression=zipfile.ZIP_DEFLATED):
    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(CONTENT)) as old, zipfile.ZipFile(edited, "w") as new:
        for name, member in ({name: old.read(name) for name in old.namelist()} | members).items():
            new.writestr(name, member, compression, compresslevel=1)
    return edited.getvalue()


def claiming(shape, descr="<f8"):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(npy := io.BytesIO(), header)
    return npy.getvalue()


def reusing_one_array():
    header = json.loads(zipfile.ZipFile(io.BytesIO(CONTENT)).read("model.json"))
    header["regressor"]["terms"] = [{"array": "wide"}] * 1000
    return {"model.json": json.dumps(header), "wide.npy": claiming((10**5,), "|i1") + bytes(10**5)}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"typical_inputs.npy": claiming((10**11, 12))}, "claims the shape"),
        ({"typical_inputs.npy": claiming((10**11, 12), "|V0")}, "claims the shape"),
        ({"typical_inputs.npy": claiming((0, 12))}, "no typical inputs"),
        ({"typical_inputs.npy": claiming(()) + bytes(8)}, "damaged"),
        ({"model.json": "[" * 100_000}, "damaged"),
        ({"model.json": " " * 5_000_000}, "4,000,000 bytes of description"),
        (reusing_one_array(), "16,000,000 numbers"),
    ],
)
def test_a_small_file_cannot_claim_much_memory(members, message):
    content = with_members(members)
    tracemalloc.start()
    with pytest.raises(SolekitError, match=message):
        parsed(content)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 20_000_000


def test_a_member_is_not_unpacked_past_the_limit(monkeypatch):
    monkeypatch.setattr("solekit.model_file.MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(SolekitError, match="more than 100,000 bytes"):
        parsed(with_members({"extra.npy": bytes(100_000)}))
    with pytest.raises(SolekitError, match="not compressed with deflate"):
        parsed(with_members({}, zipfile.ZIP_BZIP2))
