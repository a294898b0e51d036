"""A process that outlives ours by a moment, to end our children if we are killed."""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, Literal

from . import _trees

# Out of reach of the terminal's Ctrl-C. Each system ignores the other's option.
APART: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
_lock = threading.Lock()
_guardians: dict[int, subprocess.Popen[bytes]] = {}


def guard(kind: Literal["tree", "mark"], number: int) -> None:
    _tell(f"add {kind} {number}\n")


def release(kind: Literal["tree", "mark"], number: int) -> None:
    _tell(f"remove {kind} {number}\n")


def _tell(line: str) -> None:
    with _lock:
        # A forked process needs one of its own.
        guardian = _guardians.get(os.getpid()) or _guardians.setdefault(os.getpid(), _started())
        assert guardian.stdin is not None
        with suppress(OSError):
            guardian.stdin.write(line.encode())


def _started() -> subprocess.Popen[bytes]:
    # It is no part of a baseline, whose imports these variables redirect and watch.
    env = {name: value for name, value in os.environ.items() if not name.startswith("BENCHGATE_")}
    guardian = subprocess.Popen(
        [sys.executable, "-P", _trees.__file__],
        cwd=os.sep,
        env=env,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **APART,
    )
    # It must not be killed with the family of the process that it guards.
    _trees.set_mark(guardian.pid)
    atexit.register(_dismiss, guardian)
    return guardian


def _dismiss(guardian: subprocess.Popen[bytes]) -> None:
    # It cannot leave while a subject's forked child holds its input open.
    with suppress(subprocess.TimeoutExpired):
        guardian.communicate(timeout=0.5)
