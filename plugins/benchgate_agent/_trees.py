"""Read, write and remove trees of files that an agent has had, following no link."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from attrs import frozen

MOST_FILES = 20_000
MOST_MB = 256
DEEPEST = 50
_LEFT_OUT = {".git", ".hg", "__pycache__", ".venv", ".pytest_cache"}


class TooMuch(Exception):
    """A tree is past a limit, or cannot be read."""


@frozen
class File:
    data: bytes
    executable: bool = False


@frozen
class Link:
    target: str


Tree = Mapping[str, File | Link]


def read_tree(root: Path, *, whole: bool = False, most_mb: int = MOST_MB) -> Tree:
    """Files, and links that stay inside; with `whole`, any other link is an error."""
    tree: dict[str, File | Link] = {}
    room = most_mb * 2**20
    try:
        for seen, (name, entry) in enumerate(_entries(root, "")):
            details = entry.stat(follow_symlinks=False)
            room -= details.st_size
            if seen >= MOST_FILES or room < 0 or name.count("/") > DEEPEST:
                raise TooMuch(f"is over {MOST_FILES:,} files, {most_mb} MiB or {DEEPEST} levels")
            if stat.S_ISREG(details.st_mode):
                tree[name] = File(Path(entry).read_bytes(), bool(details.st_mode & stat.S_IXUSR))
            elif entry.is_symlink() and _stays_inside(name, target := os.readlink(entry)):  # noqa: PTH115
                tree[name] = Link(target)
            elif whole and entry.is_symlink():
                raise TooMuch(f"holds a link that leads out of it, {name}; copy that file in")
    except OSError as error:
        raise TooMuch(f"cannot be read: {error.strerror}") from None
    return tree


def _entries(folder: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as found:
        for entry in found:
            if entry.name not in _LEFT_OUT:
                yield prefix + entry.name, entry
                if entry.is_dir(follow_symlinks=False):
                    yield from _entries(Path(entry), f"{prefix}{entry.name}/")


def _stays_inside(name: str, target: str) -> bool:
    """It may climb only at first: past another link, `..` could lead anywhere."""
    steps = Path(target).parts
    ups = steps.count("..")
    return not target.startswith("/") and ups <= name.count("/") and steps[:ups] == ("..",) * ups


def write_tree(tree: Tree, root: Path) -> None:
    """Lay the tree over a folder, replacing any link that is in its way."""
    for name, item in tree.items():
        for parent in reversed(Path(name).parents[:-1]):
            if (folder := root / parent).is_symlink() or folder.is_file():
                folder.unlink()
            folder.mkdir(exist_ok=True)
        (path := root / name).unlink(missing_ok=True)
        if isinstance(item, Link):
            path.symlink_to(item.target)
        else:
            path.touch(0o755 if item.executable else 0o644)
            path.write_bytes(item.data)


@contextmanager
def folder_of(tree: Tree) -> Iterator[Path]:
    """A fresh folder that holds the tree for as long as the block lasts."""
    # The outer folder stays ours alone, whatever is done to the inner one's permissions.
    outer = Path(tempfile.mkdtemp(prefix="benchgate-"))
    try:
        (inner := outer / "tree").mkdir()
        write_tree(tree, inner)
        yield inner
    finally:
        _remove(outer)


def empty(folder: Path) -> None:
    """The folder itself stays, since a caller may be working in it."""
    folder.chmod(0o755)
    for path in list(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            _remove(path)
        else:
            path.unlink()


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        # These two cope with any permissions and any depth, and follow no link.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)
