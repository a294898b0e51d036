"""What a scorecard records of its surroundings."""

import os
from pathlib import Path
from typing import Any

from ._hooks.registry import plugins
from ._records.origin import Provenance


def provenance(root: Path) -> Provenance:
    """For a new scorecard of the project in `root`: a new id, the time, and what plugins record."""
    import platform
    from datetime import UTC, datetime

    recorded: Any = {}
    for recorder in plugins().recorders.values():
        recorded |= recorder().provenance(root)
    found: Provenance = {"run": os.urandom(8).hex()}
    found |= recorded
    found["time"] = datetime.now(UTC).isoformat(timespec="seconds")
    found["versions"] = {"python": platform.python_version(), **plugins().versions}
    found["machine"] = {"os": platform.system(), "arch": platform.machine(), "cpus": os.cpu_count()}
    return found
