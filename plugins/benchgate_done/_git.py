"""What differs between the merge base and the working tree, by commands that change nothing."""

import io
from pathlib import Path

from attrs import frozen

from benchgate_git import git, git_list, merge_base

# No test is this large, and a data set that is must not be read into memory.
_LARGEST = 2**26


@frozen
class Difference:
    """Paths are relative to the current folder, and those outside it are left out."""

    commit: str
    before: dict[str, bytes]
    after: dict[str, bytes]


def difference(base: str) -> Difference:
    commit = merge_base(base)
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
    output = io.BytesIO(
        git("cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs).encode())
    )
    return [output.read(int(output.readline().split()[2]) + 1)[:-1] for _ in blobs]


def _listed(command: str, *arguments: str) -> list[str]:
    return git_list(command, "-z", *arguments)
