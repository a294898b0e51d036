"""Whose turn it is in a case, so that a hang is laid at the right door."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchgate_builtin.process import IS_POSIX

from .spending import Spending

# How the detail of an error starts when the subject is not to blame.
SCORER_BROKE = "the scorer broke"
_LOOK_EVERY = 0.1
# The time that an interrupted scorer gets to clean up, before it is interrupted again.
_GRACE = 0.5
# A scorer that runs for less than this holds up no other case.
_BRIEF = 0.005


class Timer:
    """It is told of each turn in a case, and of the seconds that are allowed for it."""

    def scorer_starts(self, number: int, seconds: float, spent: Spending) -> None:
        """The scorer has case `number`, on which so much has been spent."""

    def scorer_stops(self) -> None:
        """It waits for a call, or has finished."""

    def call_starts(self, grader: str | None, seconds: float) -> None:
        """A grader is asked, or with None the subject."""

    def clock(self) -> float:
        """The time, less that in which slow scorers had this process."""
        return time.monotonic()


class ScorerTimedOut(BaseException):
    """It is no `Exception`, so that the scorer does not catch it."""


class Alarm(Timer):
    """Interrupts a scorer that runs on the main thread, where no process can be killed for it.

    A scorer may use SIGALRM itself, so this takes SIGVTALRM. That comes from a timer of processor
    time if the scorer keeps the interpreter's lock, and from a thread if it sleeps.
    """

    def __init__(self) -> None:
        self._since: float | None = None
        self._deadline = self._held = 0.0

    def scorer_starts(self, number: int, seconds: float, spent: Spending) -> None:
        self._since = time.monotonic()
        self._deadline = self._since + seconds
        signal.setitimer(signal.ITIMER_VIRTUAL, max(seconds, _LOOK_EVERY), _LOOK_EVERY)

    def scorer_stops(self) -> None:
        self._held += self._holding()
        self._since = None
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def clock(self) -> float:
        return time.monotonic() - self._holding() - self._held

    def _holding(self) -> float:
        since = self._since
        seconds = 0.0 if since is None else time.monotonic() - since
        return seconds if seconds > _BRIEF else 0.0

    def _is_due(self) -> bool:
        # Whoever sits in a debugger may take their time.
        is_debugged = "bdb" in sys.modules and sys.gettrace() is not None
        return self._since is not None and time.monotonic() > self._deadline and not is_debugged

    def _ring(self, *_: object) -> None:
        if self._is_due():
            self._deadline = time.monotonic() + _GRACE
            raise ScorerTimedOut

    def _wake(self, thread: int, closed: threading.Event) -> None:
        while not closed.wait(_LOOK_EVERY):
            if self._is_due():
                signal.pthread_kill(thread, signal.SIGVTALRM)


@contextmanager
def alarm() -> Iterator[Timer]:
    """An `Alarm`; or on Windows and off the main thread, which get no signals, a plain `Timer`."""
    if not IS_POSIX or threading.current_thread() is not threading.main_thread():
        yield Timer()
        return
    timer, closed = Alarm(), threading.Event()
    earlier = signal.signal(signal.SIGVTALRM, timer._ring)
    waker = threading.Thread(target=timer._wake, args=[threading.get_ident(), closed], daemon=True)
    waker.start()
    try:
        yield timer
    finally:
        timer.scorer_stops()
        closed.set()
        waker.join()
        signal.signal(signal.SIGVTALRM, earlier or signal.SIG_IGN)


def scorer_timed_out(timeout: float) -> str:
    """The detail of a case whose scorer hung."""
    return f"{SCORER_BROKE}: it timed out after {timeout:g} s"
