"""Child processes that can be timed out and cancelled, and that never outlive us."""

from ._child import CANCELLED, Cancellation, Child, TimedOut
from ._family import Family
from ._loop import EventLoop, next_in
from ._relay import relay
from ._start import GRACE, child_of, split_command
from ._trees import IS_POSIX

__all__ = [
    "CANCELLED",
    "GRACE",
    "IS_POSIX",
    "Cancellation",
    "Child",
    "EventLoop",
    "Family",
    "TimedOut",
    "child_of",
    "next_in",
    "relay",
    "split_command",
]
