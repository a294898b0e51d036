"""Sequence numbers have 16 bits. Fewer than WINDOW packets are in flight at once."""

MODULUS = 1 << 16
WINDOW = 64


def following(number):
    return (number + 1) % MODULUS


def distance(start, end):
    """How far end is ahead of start; negative if it is behind."""
    half = MODULUS // 2
    return (end - start + half) % MODULUS - half
