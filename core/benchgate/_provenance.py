"""What a scorecard records of its surroundings."""

import os
import re
from pathlib import Path
from typing import Any

from ._registry import plugins
from ._sources import SCRIPTS, contents


def provenance(root: Path) -> dict[str, Any]:
    import platform
    from datetime import UTC, datetime

    commit, dirty = _git_state(root)
    return {
        "run": os.urandom(8).hex(),
        "commit": commit,
        "dirty": dirty,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **plugins().versions},
        "machine": {"os": platform.system(), "arch": platform.machine(), "cpus": os.cpu_count()},
    }


def uncommitted_files(root: Path) -> list[Path]:
    """The tracked files that were edited, and the untracked scripts."""
    top = _git(root, "rev-parse", "--show-cdup")
    edited = _git(root, "diff", "--name-only", "--no-renames", "--no-relative", "-z", "HEAD")
    scripts = _untracked_scripts(root)
    if top is None or edited is None or scripts is None:
        # What cannot be seen must not be taken for the same.
        return [root / os.urandom(8).hex()]
    names = filter(None, os.fsdecode(edited).split("\0"))
    return [*(root / os.fsdecode(top).strip() / name for name in names), *scripts]


def _untracked_scripts(root: Path) -> list[Path] | None:
    """We follow the imports of Python alone."""
    listing = ["ls-files", "-zo", "--exclude-standard", "-xnode_modules", "-xsite-packages"]
    found = _git(root, *listing, "--", *(f"*{ending}" for ending in SCRIPTS - {".py"}))
    if found is None:
        return None
    return [root / os.fsdecode(name) for name in found.split(b"\0") if name]


def uncommitted(root: Path, but: Path | None) -> list[str | bytes]:
    """The same, as format 1 digests them."""
    own = [f":(exclude,literal){but}"] if but and but.is_relative_to(root.resolve()) else []
    edits = _git(root, "diff", "--no-ext-diff", "--full-index", "HEAD", "--", ":/", *own)
    if edits is None or (files := _untracked_scripts(root)) is None:
        return [os.urandom(16)]
    return [edits, *contents(files, root)] if edits or files else []


def _git(root: Path, *arguments: str) -> bytes | None:
    import subprocess

    command = ["git", "--no-optional-locks", *arguments]
    try:
        return subprocess.run(command, cwd=root, capture_output=True, check=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def _git_state(root: Path) -> tuple[str | None, bool | None]:
    if (status := _git(root, "status", "--porcelain=v2", "--branch", "-unormal")) is None:
        return None, None
    commit = re.search(rb"# branch\.oid ([0-9a-f]+)", status)
    dirty = any(not line.startswith(b"#") for line in status.splitlines())
    return commit[1].decode() if commit else None, dirty
