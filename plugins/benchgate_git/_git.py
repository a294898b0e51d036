"""Run git, with errors that a user can act on."""

import os
import subprocess
from pathlib import Path

from benchgate import BadInput
from benchgate.text import quoted


def git(
    *arguments: str, folder: Path = Path(), given: bytes = b"", otherwise: str = "", **env: str
) -> bytes:
    """Its output. If it fails, raises `BadInput` with `otherwise`, or with what git said."""
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=os.environ | env)
    except OSError:
        raise BadInput("this needs git, which is not on PATH") from None
    if done.returncode:
        raise BadInput(otherwise or f"git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def commit_of(ref: str, folder: Path = Path()) -> str:
    git("rev-parse", "--git-dir", folder=folder)
    missing = f"git knows no commit {quoted(ref)}; fetch it, or name another"
    arguments = ("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    return git(*arguments, folder=folder, otherwise=missing).decode().strip()


def merge_base(ref: str, folder: Path = Path()) -> str:
    if git("rev-parse", "--is-shallow-repository", folder=folder).strip() == b"true":
        raise BadInput(
            "this is a shallow clone, in which the merge base cannot be trusted. "
            "Run git fetch --unshallow, or check out with fetch-depth: 0."
        )
    unrelated = f"HEAD has no history in common with {quoted(ref)}"
    found = git("merge-base", "HEAD", commit_of(ref, folder), folder=folder, otherwise=unrelated)
    return found.decode().strip()
