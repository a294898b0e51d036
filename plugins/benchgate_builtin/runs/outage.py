"""Give up on a run that gets nothing but errors."""

import time
from collections import deque

from benchgate import FatalError, Outcomes, Result, Status
from benchgate._records.outcome import ANSWERED

from .scoring.timers import SCORER_BROKE

# A subject that has given nothing but errors, for this many cases and seconds, is given up on.
# So is a scorer that has broken on that many, however quickly.
_TRIES, _PATIENCE = 5, 240


class Outage:
    """The errors of a run, for as long as it has scored nothing."""

    def __init__(self, suite: str, earlier: Outcomes, started: float) -> None:
        self._suite, self._started = suite, started
        self._has_scored = not ANSWERED.isdisjoint(earlier.column("status"))
        self._details: deque[str] = deque(maxlen=_TRIES + 1)

    def is_hopeless(self, result: Result) -> bool:
        """Whether to give up on the subject. Raises `FatalError` if the scorer is to blame."""
        self._has_scored = self._has_scored or result.status in ANSWERED
        if self._has_scored or result.status is Status.SKIPPED:
            return False
        self._details.append(result.detail)
        if len(self._details) < _TRIES:
            return False
        self.require_a_scorer()
        return time.monotonic() - self._started > _PATIENCE

    def require_a_scorer(self) -> None:
        if self._has_scored or not self._details:
            return
        if all(detail.startswith(SCORER_BROKE) for detail in self._details):
            cause = self._details[0].removeprefix(SCORER_BROKE)
            raise FatalError(f"the scorer of {self._suite} broke on every answer{cause}")
