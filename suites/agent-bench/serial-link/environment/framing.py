"""Byte-stuffed frames.

END closes a frame. END or ESC in a payload is sent as ESC and the byte XOR 0x20.
ESC followed by END aborts the frame, which is dropped. Empty frames are ignored.
"""

END, ESC = 0x7E, 0x7D


def encode(payload):
    out = bytearray()
    for byte in payload:
        out.extend([ESC, byte ^ 0x20] if byte in (END, ESC) else [byte])
    return bytes([*out, END])


class Decoder:
    def __init__(self):
        self._frame = bytearray()

    def feed(self, chunk):
        """Return the frames that this chunk completes."""
        frames = []
        escaped = False
        for byte in chunk:
            if byte == END:
                if self._frame and not escaped:
                    frames.append(bytes(self._frame))
                self._frame.clear()
            elif escaped:
                self._frame.append(byte ^ 0x20)
            elif byte != ESC:
                self._frame.append(byte)
            escaped = byte == ESC and not escaped
        return frames
