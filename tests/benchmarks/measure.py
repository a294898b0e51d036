"""CPU time and peak memory of a whole command, children included."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

BIN = Path(sys.executable).parent


@dataclass
class Cost:
    cpu: float
    megabytes: float


def once(command, ok=(0,)):
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ok:
        sys.exit(f"{command} exited with {process.returncode}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, peak / 1e6)


def side_by_side(commands, rounds=3, ok=(0,)):
    """The median cost of each command. They take turns, so that drift hits all alike."""
    runs = [[once(command, ok) for command in commands] for _ in range(rounds)]
    return [
        Cost(median(cost.cpu for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*runs, strict=True)
    ]


def report(what, figure, met=None):
    """Print one line, and return whether it missed its target."""
    print(f"{ {None: '', True: 'met', False: 'MISSED'}[met]:7}{what}: {figure}", flush=True)
    return met is False
