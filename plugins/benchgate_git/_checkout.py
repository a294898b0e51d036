"""A throwaway copy of one commit."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import frozen

from ._git import git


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

    def environment(self, project: Path) -> dict[str, str]:
        """Variables under which the copy's programs run and its modules are imported, not ours."""
        first = [
            Path(__file__).with_name("redirect"),
            self.there(project / "src"),
            self.there(project),
        ]
        paths = [*map(str, first), os.environ.get("PYTHONPATH", "")]
        programs = [
            str(there) if (there := self.there(Path(folder).resolve())).is_dir() else folder
            for folder in os.get_exec_path()
        ]
        return {
            "PATH": os.pathsep.join(programs),
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "BENCHGATE_REDIRECT": json.dumps([str(self.tree), str(self.copy)]),
        }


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
