"""How many calls a server is given at a time.

The level is found by trial, a round of calls at a time. A higher one is kept if it brings more
answers a second, and a lower one if it brings as many. A refusal lowers it at once.
"""

from typing import NamedTuple

_FIRST, _MOST = 8, 256
# The answers a second that a higher level must gain, and that a lower one must keep.
_GAIN, _KEPT = 1.2, 0.9
# A smaller step up than this is lost in the noise of a model's time.
_MEASURABLE = 1.5
_LONGEST_REST = 16


class Round(NamedTuple):
    """The most calls that were under way, the median of their seconds, and their timeout."""

    width: int
    seconds: float
    timeout: float

    @property
    def rate(self) -> float:
        return self.width / max(self.seconds, 1e-6)


class Level:
    def __init__(self) -> None:
        self.limit = _FIRST
        # The last limit that did well, and its round. Any other limit is on trial.
        self._proven = _FIRST
        self._proof: Round | None = None
        self._factor = 3
        # Once a call has been refused, the limit grows by so many, and not by the factor.
        self._step: int | None = None
        # The rounds before the next trial of a higher limit, and after the next that fails.
        self._rest, self._next_rest = 0, 1
        self._after_pause: int | None = None

    def round_ended(self, latest: Round) -> None:
        is_higher, is_lower = self.limit > self._proven, self.limit < self._proven
        if is_higher and not self._gains(latest):
            self._factor = 2
            self._rest_longer()
            # The server queues, so fewer may do as well.
            self.limit = max(self._proven // 2, 1)
            return
        if is_lower and self._proof and latest.rate < _KEPT * self._proof.rate:
            self.limit = self._proven
            return
        self._proven, self._proof = self.limit, latest
        if is_higher:
            self._next_rest = 1
            self._step = self._step and 2 * self._step
        if is_lower:
            self.limit = max(self.limit // 2, 1)
        elif self._rest:
            self._rest -= 1
        elif latest.width >= self.limit:
            higher = self.limit + self._step if self._step else self.limit * self._factor
            self.limit = min(higher, _MOST)

    def _gains(self, latest: Round) -> bool:
        proof = self._proof
        if proof is None or latest.width < _MEASURABLE * proof.width:
            return True
        nears_timeout = latest.seconds > max(latest.timeout / 2, _GAIN * proof.seconds)
        return latest.rate >= _GAIN * proof.rate and not nears_timeout

    def _rest_longer(self) -> None:
        self._rest = self._next_rest
        self._next_rest = min(2 * self._next_rest, _LONGEST_REST)

    def refused(self, still_under_way: int) -> None:
        """The server takes no more calls than it has."""
        if still_under_way < self._proven:
            self._rest = 0
        elif self.limit > self._proven:
            self._rest_longer()
        if not still_under_way and self._after_pause is None and self._proof:
            # That is a limit on calls a minute, and says little of how many may be under way.
            self._after_pause = max(self._proof.width // 2, 1)
        self.limit = self._proven = max(min(self.limit, still_under_way), 1)
        self._step = 1

    def answered(self) -> None:
        if self._after_pause:
            self.limit = self._proven = self._after_pause
            self._after_pause = self._proof = None
