"""What every scorecard records of its repository."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchgate import Recorder
from benchgate_builtin.git import state_of


class Commit(Recorder):
    name = "project"

    def provenance(self, root: Path) -> Mapping[str, Any]:
        return state_of(root)
