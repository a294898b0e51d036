"""Ask git about the project, and check out its other commits, without changing it."""

from ._checkout import Checkout, checkout
from ._git import commit_of, git, git_list, merge_base
from ._imports import Imports, sparing_benchgate
from ._installed import installed_from, stale_folders
from ._scratch import remove_abandoned_clones
from ._state import edited_files, is_tracked, state_of, untracked_files
from .redirect.benchgate_redirect import Redirect, is_environment

__all__ = [
    "Checkout",
    "Imports",
    "Redirect",
    "checkout",
    "commit_of",
    "edited_files",
    "git",
    "git_list",
    "installed_from",
    "is_environment",
    "is_tracked",
    "merge_base",
    "remove_abandoned_clones",
    "sparing_benchgate",
    "stale_folders",
    "state_of",
    "untracked_files",
]
