import base64
import zlib

from hypothesis import given
from hypothesis import strategies as st

from solekit_device.framing import MAX_FRAME_BYTES, MAX_PAYLOAD_BYTES, Decoder, Encoder

frames = st.lists(st.tuples(st.integers(0, 255), st.binary(max_size=200)), min_size=1, max_size=8)


def encoded(sent):
    encoder = Encoder()
    return [encoder.encode(kind, payload) for kind, payload in sent]


def test_a_frame_is_laid_out_as_documented():
    body = b"\x07\x00hello"
    expected = b"~" + base64.b64encode(body + zlib.crc32(body).to_bytes(4, "little")) + b"\n"
    assert Encoder().encode(7, b"hello") == expected


def test_the_longest_payload_fills_the_longest_frame():
    assert len(Encoder().encode(1, bytes(MAX_PAYLOAD_BYTES))) == MAX_FRAME_BYTES


@given(frames, st.integers(1, 64))
def test_frames_arrive_however_the_stream_is_cut_up(sent, size):
    stream, decoder = b"".join(encoded(sent)), Decoder()
    pieces = (stream[at : at + size] for at in range(0, len(stream), size))
    assert [frame for piece in pieces for frame in decoder.feed(piece)] == sent
    assert decoder.lost == 0


@given(frames, st.binary(max_size=300))
def test_noise_between_frames_costs_nothing(sent, noise):
    stream = noise + noise.join(encoded(sent)).replace(b"\n", b"\r\n")
    assert Decoder().feed(stream) == sent


@given(frames, st.data())
def test_a_damaged_byte_never_gives_a_wrong_frame(sent, data):
    stream = bytearray(b"".join(encoded(sent)))
    stream[data.draw(st.integers(0, len(stream) - 1))] ^= data.draw(st.integers(1, 255))
    received = Decoder().feed(bytes(stream))
    assert all(frame in sent for frame in received)
    assert len(received) >= len(sent) - 1


def test_missing_frames_are_counted_across_the_wrap_of_the_sequence():
    stream, decoder = encoded([(1, b"")] * 300), Decoder()
    decoder.feed(b"".join(stream[:254] + stream[259:]))
    assert decoder.lost == 5


@given(frames)
def test_no_frame_holds_a_byte_that_would_interrupt_the_board(sent):
    assert all(byte >= 0x20 for frame in encoded(sent) for byte in frame[:-1])
