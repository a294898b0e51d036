"""The base class of what adds to every scorecard."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from .case import Case
from .suite import Suite


class Recorder:
    """Adds to every scorecard what the runner cannot know, such as the commit."""

    name: ClassVar[str]

    def provenance(self, root: Path) -> Mapping[str, Any]:
        """Where the project in `root` stands. Two runs may differ in this."""
        return {}

    def conditions(self, suite: Suite, root: Path) -> Mapping[str, Any]:
        """What two runs must share to be compared, beside the suite's own definition."""
        return {}

    def tagged(self, cases: Sequence[Case], source: Path) -> Sequence[Case]:
        """The cases, in their order, with any tags that their file has and their suite left out."""
        return cases
