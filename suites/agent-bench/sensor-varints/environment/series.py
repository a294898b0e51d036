"""Each reading is stored as its difference from the last: 0, -1, 1, -2 become 0, 1, 2, 3."""

from itertools import accumulate, pairwise

from varint import decode_all, encode


def pack(readings):
    deltas = (after - before for before, after in pairwise([0, *readings]))
    return b"".join(encode(2 * d if d >= 0 else -2 * d - 1) for d in deltas)


def unpack(data):
    return list(accumulate((n >> 1) ^ -(n & 1) for n in decode_all(data)))
