"""Ask git about the project, and check out its other commits, without changing it."""

from ._checkout import Checkout, checkout
from ._git import commit_of, git, merge_base

__all__ = ["Checkout", "checkout", "commit_of", "git", "merge_base"]
