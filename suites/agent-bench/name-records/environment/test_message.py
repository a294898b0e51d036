from message import decode, encode


def test_round_trip():
    records = [("example.com", 80), ("www.example.com", 443)]
    assert decode(encode(records)) == records
