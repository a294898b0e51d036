"""Where the bundled requests are."""

from pathlib import Path
from typing import Literal

from benchgate_suites import __file__ as _suites


def requests(split: Literal["train", "test"]) -> Path:
    """A CSV file with `id`, `text` and `label`. The suite runs on "test": never train on it."""
    return Path(_suites).with_name("route-bench") / f"{split}.csv"
