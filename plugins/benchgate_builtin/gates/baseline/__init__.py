"""`baseline = "git:REF"`: that commit's own challenger, in a fresh clone of it."""

from ._git_baseline import GitBaseline

__all__ = ["GitBaseline"]
