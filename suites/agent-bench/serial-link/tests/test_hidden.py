from framing import Decoder, encode
from link import receive


def test_any_read_size():
    packets = [b"a}b", b"~~}", bytes(range(256))]
    wire = b"".join(map(encode, packets))
    for size in (1, 2, 3, 7, 1000):
        assert receive(wire[i : i + size] for i in range(0, len(wire), size)) == packets


def test_abort_across_reads():
    assert receive([b"bad}", b"", b"~good~"]) == [b"good"]


def test_decoders_are_independent_and_prompt():
    first, second = Decoder(), Decoder()
    assert first.feed(b"~one~x}") == [b"one"]
    assert second.feed(b"two~") == [b"two"]
