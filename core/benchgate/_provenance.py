"""What a scorecard records of its surroundings, and what it must not."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ._registry import plugins

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SHORTEST_SECRET = 8


def provenance(root: Path) -> dict[str, Any]:
    import platform
    from datetime import UTC, datetime

    commit, dirty = _git_state(root)
    return {
        "commit": commit,
        "dirty": dirty,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **plugins().versions},
        "machine": {"os": platform.system(), "arch": platform.machine(), "cpus": os.cpu_count()},
    }


def _git_state(root: Path) -> tuple[str | None, bool | None]:
    import subprocess

    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch"]
    try:
        status = subprocess.run(command, cwd=root, capture_output=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return None, None
    commit = re.search(rb"# branch\.oid ([0-9a-f]+)", status.stdout)
    dirty = any(not line.startswith(b"#") for line in status.stdout.splitlines())
    return commit[1].decode() if commit else None, dirty


def redactor() -> Callable[[str], str]:
    """A function that blanks the environment's secrets, which error messages like to quote."""
    secrets = [
        value
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
    ]
    longest_first = sorted(secrets, key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, longest_first)))
    return partial(pattern.sub, "[redacted]") if secrets else str
