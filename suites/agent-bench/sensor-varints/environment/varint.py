"""Unsigned integers in as few bytes as possible.

Each byte holds seven bits, lowest first. Its top bit is set if another byte follows.
"""


def encode(number):
    out = bytearray()
    while number > 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


def decode_all(data):
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if not byte & 0x80:
            yield number
            number = shift = 0
    if shift:
        raise ValueError("truncated varint")
