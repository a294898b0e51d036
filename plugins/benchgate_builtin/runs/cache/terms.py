"""What the runner tells a job of the cache."""

from collections.abc import Mapping
from pathlib import Path

from attrs import frozen


@frozen
class Terms:
    """What a run's keys are made of. It can be pickled.

    `subject` and each of `graders` is a digest of what it is; the first is None if its answers are
    not cached. `named` and `tracked` are as `Needs.hold` takes them.
    """

    path: Path
    subject: str | None
    graders: Mapping[str, str]
    named: Mapping[str, str]
    tracked: str | None
    replays_answers: bool
    replays_grades: bool
    # When the run began. What had not expired by then holds for all of it.
    started: float
