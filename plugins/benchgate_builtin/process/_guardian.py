"""A process that outlives ours by a moment, to end our children if we are killed."""

import atexit
import os
import subprocess
import threading
from contextlib import suppress

# It keeps a list of process groups, and kills them when its input closes.
_SCRIPT = """
trap '' HUP INT TERM
groups=' '
while read -r verb group; do
  case $verb in
    add) groups="$groups$group " ;;
    *) groups="${groups%% $group *} ${groups#* $group }" ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
"""
_lock = threading.Lock()
_guardians: dict[int, subprocess.Popen[bytes]] = {}


def guard(group: int) -> None:
    _tell(f"add {group}\n")


def release(group: int) -> None:
    _tell(f"remove {group}\n")


def _tell(line: str) -> None:
    with _lock:
        # A forked process needs one of its own.
        guardian = _guardians.get(os.getpid()) or _guardians.setdefault(os.getpid(), _started())
        assert guardian.stdin is not None
        with suppress(BrokenPipeError):
            guardian.stdin.write(line.encode())


def _started() -> subprocess.Popen[bytes]:
    guardian = subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT],
        cwd="/",
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(_dismiss, guardian)
    return guardian


def _dismiss(guardian: subprocess.Popen[bytes]) -> None:
    # It cannot leave while a subject's forked child holds its input open.
    with suppress(subprocess.TimeoutExpired):
        guardian.communicate(timeout=0.5)
