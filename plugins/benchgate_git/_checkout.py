"""A throwaway copy of one commit."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import frozen

from ._git import commit_of, git


@frozen
class Checkout:
    commit: str
    # The top of the user's working tree, and of the copy.
    tree: Path
    copy: Path

    def there(self, path: Path) -> Path:
        """The same place in the copy. One outside the repository is itself."""
        real = path.resolve()
        return self.copy / real.relative_to(self.tree) if real.is_relative_to(self.tree) else real

    def here(self, path: Path) -> Path:
        return self.tree / path.relative_to(self.copy)

    def caveats(self) -> list[str]:
        """A note for the verdict, if the working tree is this very commit."""
        edits = git("status", "--porcelain", "--untracked-files=no", folder=self.tree)
        if edits or commit_of("HEAD", self.tree) != self.commit:
            return []
        return [
            f"Nothing has changed since {self.commit[:10]}, so it was compared with itself. "
            "To judge that commit, compare it with HEAD^."
        ]

    def command(self, line: str, project: Path) -> str:
        """The command line, with each path into the working tree leading into the copy."""
        within = re.compile(rf"(?<![\w./-]){re.escape(str(self.tree))}(?![\w.-])[^\s'\":;]*")

        def moved(word: str) -> str:
            if (whole := self._moved(word)) != word:
                return whole
            return within.sub(lambda found: self._moved(found[0]), word)

        # Whoever runs the line will say what is wrong with it.
        with suppress(ValueError):
            program, *arguments = shlex.split(line)
            if "/" in program and self._is_installed(project.resolve() / program):
                program = str(project.resolve() / program)
            return shlex.join(map(moved, [program, *arguments]))
        return line

    def environment(self, project: Path) -> dict[str, str]:
        """Variables under which the copy's programs run and its modules are imported, not ours."""
        first = [
            Path(__file__).with_name("redirect"),
            self.there(project / "src"),
            self.there(project),
        ]
        paths = [*map(str, first), os.environ.get("PYTHONPATH", "")]
        # Such as GITHUB_WORKSPACE. One that the copy lacks is likely a cache, which both share.
        places = {
            name: there
            for name, value in os.environ.items()
            if name != "HOME" and (there := self._moved(value)) != value and _exists(there)
        }
        return places | {
            "PATH": os.pathsep.join(map(self._moved, os.get_exec_path())),
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "BENCHGATE_REDIRECT": json.dumps([str(self.tree), str(self.copy)]),
        }

    def _moved(self, place: str) -> str:
        if not (path := Path(place)).is_absolute():
            return place
        # A last link to a file is not followed: an environment's `python` is one.
        real = path.resolve() if _exists(f"{path}/.") else path.parent.resolve() / path.name
        if not real.is_relative_to(self.tree) or self._is_installed(real):
            return place
        return str(self.copy / real.relative_to(self.tree)) + "/" * place.endswith("/")

    def _is_installed(self, path: Path) -> bool:
        """An environment inside the working tree holds libraries, which both commits share."""
        return any(
            folder.name == "node_modules" or _exists(folder / mark)
            for folder in (path, *path.parents)
            if self.tree in folder.parents
            for mark in ("pyvenv.cfg", "conda-meta")
        )


def _exists(place: str | Path) -> bool:
    """Unlike `Path.exists`, for any word of a command, however long."""
    return os.access(place, os.F_OK)


@contextmanager
def checkout(commit: str, folder: Path = Path()) -> Iterator[Checkout]:
    """Through an index of its own, so that the repository never learns of it."""
    import tempfile

    tree = Path(os.fsdecode(git("rev-parse", "--show-toplevel", folder=folder).rstrip(b"\n")))
    with tempfile.TemporaryDirectory(prefix="benchgate-", ignore_cleanup_errors=True) as scratch:
        (copy := Path(scratch).resolve() / "tree").mkdir()
        for step in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={copy}/"]):
            git(*step, folder=tree, GIT_INDEX_FILE=f"{scratch}/index")
        yield Checkout(commit, tree.resolve(), copy)
