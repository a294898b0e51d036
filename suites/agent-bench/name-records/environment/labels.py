"""Names on the wire.

A name is a run of labels (a length below 64, then that many ASCII bytes). It ends
with a zero byte or a pointer: two bytes, big-endian, with the top two bits set and
the other 14 giving the offset in the message at which the rest of the name is found.
"""


def write_name(out, name, offsets):
    labels = name.split(".")
    for index, label in enumerate(labels):
        suffix = ".".join(labels[index:])
        if suffix in offsets:
            out.extend((0xC000 | offsets[suffix]).to_bytes(2, "big"))
            return
        if len(out) < 0x4000:
            offsets[suffix] = len(out)
        out.append(len(label))
        out.extend(label.encode("ascii"))
    out.append(0)


def read_name(data, position):
    """Return the name and the position of the field after it. Refuse pointer loops."""
    labels = []
    resume = None
    visited = set()
    while length := data[position]:
        if position in visited:
            raise ValueError("pointer loop")
        visited.add(position)
        if length >= 0xC0:
            resume = position + 2
            position = (length & 0x3F) << 6 | data[position + 1]
        else:
            labels.append(data[position + 1 : position + 1 + length].decode("ascii"))
            position += 1 + length
    return ".".join(labels), resume or position + 1
