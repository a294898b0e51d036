"""What a scorecard records of its repository."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from benchgate import BadInput

from ._git import git, git_line, git_list


def state_of(root: Path) -> dict[str, Any]:
    """The `commit`, and whether the tree is `dirty`. Both are None outside a repository."""
    try:
        status = git("status", "--porcelain=v2", "--branch", "-unormal", folder=root)
    except BadInput:
        return {"commit": None, "dirty": None}
    commit = re.search(rb"# branch\.oid ([0-9a-f]+)", status)
    dirty = any(not line.startswith(b"#") for line in status.splitlines())
    return {"commit": commit[1].decode() if commit else None, "dirty": dirty}


def edited_files(root: Path) -> list[Path]:
    """The tracked files that differ from `HEAD`, anywhere in the repository."""
    top = root / git_line("rev-parse", "--show-cdup", folder=root)
    names = git_list(
        "diff", "--name-only", "--no-renames", "--no-relative", "-z", "HEAD", folder=root
    )
    return [top / name for name in names]


def is_tracked(path: Path) -> bool:
    """Whether git holds this file, or anything in this folder."""
    try:
        return bool(git_list("ls-files", "-z", "--", path.name, folder=path.parent))
    except BadInput:
        return False


def untracked_files(root: Path, endings: Collection[str]) -> list[Path]:
    """The untracked files with these endings, but for ignored ones and installed libraries."""
    listing = ["ls-files", "-zo", "--exclude-standard", "-xnode_modules", "-xsite-packages"]
    patterns = [f"*{ending}" for ending in endings]
    return [root / name for name in git_list(*listing, "--", *patterns, folder=root)]
