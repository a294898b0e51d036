"""The receiving end of the link."""

from framing import Decoder


def receive(reads):
    """Return the complete packets in a sequence of reads, some of which may be empty."""
    decoder = Decoder()
    return [packet for chunk in reads for packet in decoder.feed(chunk)]
