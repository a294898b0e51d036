"""What a scorecard records of its surroundings."""

import os
from pathlib import Path
from typing import Any

from ._hooks.registry import plugins


def provenance(root: Path) -> dict[str, Any]:
    """For a new scorecard of the project in `root`: a new id, the time, and what plugins record."""
    import platform
    from datetime import UTC, datetime

    recorded: dict[str, Any] = {}
    for recorder in plugins().recorders.values():
        recorded |= recorder().provenance(root)
    return {
        "run": os.urandom(8).hex(),
        **recorded,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **plugins().versions},
        "machine": {"os": platform.system(), "arch": platform.machine(), "cpus": os.cpu_count()},
    }
