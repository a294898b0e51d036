"""Pipes, each served by a thread, since Windows can neither poll one nor make it non-blocking."""

import threading
from collections.abc import Callable
from contextlib import suppress
from io import RawIOBase
from queue import SimpleQueue

_CHUNK = 2**16


def read_in_background(pipe: RawIOBase, deliver: Callable[[bytes], bool]) -> None:
    """Deliver each chunk, and b"" at the end, for as long as `deliver` returns True."""

    def read() -> None:
        with pipe:
            while deliver(data := pipe.read(_CHUNK) or b"") and data:
                pass

    threading.Thread(target=read, daemon=True).start()


class Outbox:
    """Writes to a pipe without making its caller wait."""

    def __init__(self, pipe: RawIOBase) -> None:
        self._pipe = pipe
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        threading.Thread(target=self._write, daemon=True).start()

    def send(self, data: bytes) -> None:
        self._unsent.put(data)

    def close(self) -> None:
        """Once all is written."""
        self._unsent.put(None)

    @property
    def is_unread(self) -> bool:
        with suppress(ImportError, OSError, ValueError):
            import fcntl
            import termios

            return any(fcntl.ioctl(self._pipe.fileno(), termios.FIONREAD, bytes(4)))
        return False

    def _write(self) -> None:
        # `head` has answered, though it never read the rest.
        with suppress(OSError), self._pipe:
            while (data := self._unsent.get()) is not None:
                rest = memoryview(data)
                while rest:
                    rest = rest[self._pipe.write(rest) :]
