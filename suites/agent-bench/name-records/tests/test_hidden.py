import pytest
from message import decode, encode


def test_nested_names():
    records = [(p + "example.com", n) for n, p in enumerate(["", "x.", "y.x.", "z.y.x.", "x."])]
    assert decode(encode(records)) == records


def test_large_message():
    records = [(f"node{n % 90}.example.com", n) for n in range(180)]
    assert decode(encode(records)) == records


def test_wire_format():
    wire = encode([("example.com", 1), ("m.example.com", 2), ("m.example.com", 3)])
    assert wire == b"\0\3\7example\3com\0\0\1\1m\xc0\2\0\2\xc0\x11\0\3"


def test_pointer_loop():
    with pytest.raises(ValueError, match="loop"):
        decode(b"\0\1\xc0\2\0\0")
