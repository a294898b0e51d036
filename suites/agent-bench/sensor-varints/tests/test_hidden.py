import pytest
from series import pack, unpack
from varint import encode


def test_round_trip():
    readings = [10, 74, 8266, -5, -5, 1048571]
    assert unpack(pack(readings)) == readings


def test_wire_format():
    assert encode(0) == b"\x00"
    assert encode(127) == b"\x7f"
    assert encode(300) == b"\xac\x02"
    assert encode(16385) == b"\x81\x80\x01"


def test_truncated_data():
    with pytest.raises(ValueError, match="truncated"):
        unpack(b"\x02\x80")
