"""Ask git about the project, and check out its other commits, without changing it."""

from ._checkout import Checkout, checkout
from ._git import commit_of, git, git_list, merge_base
from ._installed import installed_from, stale_folders
from .redirect.benchgate_redirect import Redirect, is_environment

__all__ = [
    "Checkout",
    "Redirect",
    "checkout",
    "commit_of",
    "git",
    "git_list",
    "installed_from",
    "is_environment",
    "merge_base",
    "stale_folders",
]
