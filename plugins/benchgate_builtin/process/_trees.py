"""Kill a process with all that it started. As a script, this is the guardian.

A daemon leaves its process group and its parent, and often rewrites its environment. What it keeps
is its resource limits. So on Linux a family of processes is marked by a number of its own in
RLIMIT_LOCKS, a limit that the kernel has ignored since version 2.4.25.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

IS_POSIX = hasattr(os, "killpg")
_RLIMIT_LOCKS = 10
_UNLIMITED = -1


def kill_tree(pid: int) -> None:
    """It leads a process group. Windows has none, and loses sight of a process's orphans."""
    if sys.platform != "win32" and IS_POSIX:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        return
    import psutil

    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            with suppress(psutil.Error):
                process.kill()


def can_mark() -> bool:
    if not IS_POSIX or sys.platform != "linux":
        return False
    import resource

    _, hard = resource.getrlimit(_RLIMIT_LOCKS)
    return hard == _UNLIMITED


def set_mark(pid: int, mark: int = _UNLIMITED) -> None:
    """Give a process this mark, or by default none."""
    if can_mark():
        import resource

        with suppress(OSError):
            resource.prlimit(pid, _RLIMIT_LOCKS, (mark, _UNLIMITED))


def kill_marked(mark: int) -> None:
    """One may start another meanwhile, so this looks until it finds no more."""
    killed: set[int] = set()
    while can_mark() and (found := set(_marked(mark)) - killed):
        for pid in found:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        killed |= found


def _marked(mark: int) -> Iterator[int]:
    import resource

    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            soft, _ = resource.prlimit(int(folder.name), _RLIMIT_LOCKS)
            if soft == mark:
                yield int(folder.name)


def _guard() -> None:
    """Keep a list of process trees and of marks, and kill them when the input closes."""
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.SIG_IGN)
    guarded = set()
    for verb, kind, number in map(str.split, sys.stdin):
        if verb == "add":
            guarded.add((kind, int(number)))
        else:
            guarded.discard((kind, int(number)))
    killers = {"tree": kill_tree, "mark": kill_marked}
    for kind, target in guarded:
        killers[kind](target)


if __name__ == "__main__":
    _guard()
