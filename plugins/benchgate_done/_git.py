"""What differs between the merge base and the working tree, by commands that change nothing."""

import io
import os
import subprocess
from pathlib import Path

from attrs import frozen

from benchgate import BadInput
from benchgate.text import quoted

# No test is this large, and a data set that is must not be read into memory.
_LARGEST = 2**26


@frozen
class Difference:
    """Paths are relative to the current folder, and those outside it are left out."""

    commit: str
    before: dict[str, bytes]
    after: dict[str, bytes]


def difference(base: str) -> Difference:
    if _git("rev-parse", "--is-shallow-repository").strip() == b"true":
        raise BadInput(
            "this is a shallow clone, in which the merge base cannot be trusted. "
            "Run git fetch --unshallow, or check out with fetch-depth: 0."
        )
    missing = f"--base: git knows no commit {quoted(base)}; fetch it, or name another"
    named = _git(
        "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}", otherwise=missing
    )
    unrelated = f"--base: HEAD has no history in common with {quoted(base)}"
    commit = (
        _git("merge-base", "HEAD", named.decode().strip(), otherwise=unrelated).decode().strip()
    )
    paths = {
        # Plumbing, since `git diff` rewrites the index.
        *_listed("diff-index", "--name-only", "--relative", "--no-renames", commit, "--"),
        *_listed("ls-files", "--others", "--exclude-standard"),
        # Those that git has been told to overlook.
        *(
            line[2:]
            for line in _listed("ls-files", "-v")
            if line[0] != "H" and Path(line[2:]).exists()
        ),
    }
    blobs = {}
    for line in _listed("ls-tree", "-r", commit):
        about, _, path = line.partition("\t")
        if path in paths and about.startswith("100"):
            blobs[path] = about.split()[2]
    after = {path: data for path in paths if (data := read(path)) is not None}
    return Difference(commit, dict(zip(blobs, _contents(list(blobs.values())), strict=True)), after)


def read(path: str) -> bytes | None:
    file = Path(path)
    return file.read_bytes() if file.is_file() and file.stat().st_size <= _LARGEST else None


def _contents(blobs: list[str]) -> list[bytes]:
    output = io.BytesIO(_git("cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs)))
    return [output.read(int(output.readline().split()[2]) + 1)[:-1] for _ in blobs]


def _listed(command: str, *arguments: str) -> list[str]:
    return os.fsdecode(_git(command, "-z", *arguments)).split("\0")[:-1]


def _git(*arguments: str, given: str = "", otherwise: str = "") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], input=given.encode(), capture_output=True)
    except OSError:
        raise BadInput("finding the changed tests needs git, which is not on PATH") from None
    if done.returncode:
        raise BadInput(
            otherwise or f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout
