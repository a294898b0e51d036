"""All that descends from some children of ours, wherever it has gone since."""

import os
import shutil
from collections.abc import Sequence

from . import _guardian
from ._trees import can_mark, kill_marked, set_mark


class Family:
    """Only Linux can tell who belongs to it."""

    def __init__(self) -> None:
        # So large that it limits nothing, even on a system that heeds the limit.
        self._mark = 2**56 + int.from_bytes(os.urandom(7))
        self._prlimit = shutil.which("prlimit") if can_mark() else None
        _guardian.guard("mark", self._mark)

    def command(self, argv: Sequence[str]) -> Sequence[str]:
        """It joins before its program starts. A `preexec_fn` would cost a whole fork."""
        return [self._prlimit, f"--locks={self._mark}:", "--", *argv] if self._prlimit else argv

    def add(self, pid: int) -> None:
        """Where there is no `prlimit`, this misses only what it starts in its first moment."""
        set_mark(pid, self._mark)

    def kill(self) -> None:
        kill_marked(self._mark)

    def close(self) -> None:
        self.kill()
        _guardian.release("mark", self._mark)
