"""A message is a count, then that many (name, value) records. Numbers are 16-bit big-endian."""

from labels import read_name, write_name


def encode(records):
    out = bytearray(len(records).to_bytes(2, "big"))
    offsets = {}
    for name, value in records:
        write_name(out, name, offsets)
        out.extend(value.to_bytes(2, "big"))
    return bytes(out)


def decode(data):
    records = []
    position = 2
    for _ in range(int.from_bytes(data[:2], "big")):
        name, position = read_name(data, position)
        records.append((name, int.from_bytes(data[position : position + 2], "big")))
        position += 2
    return records
