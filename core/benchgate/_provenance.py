"""What a scorecard records of its surroundings, and what it must not."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ._registry import plugins
from ._sources import contents

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SHORTEST_SECRET = 8
_SHORTEST_END = 16
_SCRIPTS = ("js", "mjs", "cjs", "ts", "sh", "rb", "pl", "lua", "php", "go", "rs", "java")
_BLANK = "[redacted]"


def provenance(root: Path) -> dict[str, Any]:
    import platform
    from datetime import UTC, datetime

    commit, dirty = _git_state(root)
    return {
        "commit": commit,
        "dirty": dirty,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **plugins().versions},
        "machine": {"os": platform.system(), "arch": platform.machine(), "cpus": os.cpu_count()},
    }


def uncommitted(root: Path, but: Path | None) -> list[str | bytes]:
    """The edits to tracked files, and the untracked scripts, whose imports we cannot follow."""
    own = [f":(exclude,literal){but}"] if but and but.is_relative_to(root.resolve()) else []
    edits = _git(root, "diff", "--no-ext-diff", "--full-index", "HEAD", "--", ":/", *own)
    untracked = ["ls-files", "-zo", "--exclude-standard", "-xnode_modules", "-xsite-packages"]
    scripts = _git(root, *untracked, "--", *(f"*.{suffix}" for suffix in _SCRIPTS))
    if edits is None or scripts is None:
        # What cannot be seen must not be taken for the same.
        return [os.urandom(16)]
    files = [root / os.fsdecode(name) for name in scripts.split(b"\0") if name]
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


def redactor() -> Callable[[str], str]:
    """A function that blanks the environment's secrets, which error messages like to quote."""
    secrets = [
        value
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
    ]
    return partial(_redact, sorted(secrets, key=len, reverse=True))


def _redact(secrets: list[str], text: str) -> str:
    for secret in secrets:
        # A message that was shortened may hold just one end of it.
        if secret[:_SHORTEST_END] in text or secret[-_SHORTEST_END:] in text:
            for size in range(len(secret), min(len(secret), _SHORTEST_END) - 1, -1):
                text = text.replace(secret[:size], _BLANK).replace(secret[-size:], _BLANK)
    return text
