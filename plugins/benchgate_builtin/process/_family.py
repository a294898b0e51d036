"""All that descends from some children of ours, wherever it has gone since."""

import os

from . import _guardian
from ._trees import kill_marked, marking


class Family:
    """A child joins by running `join` before its program. Only Linux can tell who has."""

    def __init__(self) -> None:
        # So large that it limits nothing, even on a system that heeds the limit.
        self._mark = 2**56 + int.from_bytes(os.urandom(7))
        self.join = marking(self._mark)
        _guardian.guard("mark", self._mark)

    def kill(self) -> None:
        kill_marked(self._mark)

    def close(self) -> None:
        self.kill()
        _guardian.release("mark", self._mark)
