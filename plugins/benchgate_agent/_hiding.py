"""What no agent may see: the tasks, and whatever earlier runs have kept of them."""

import os
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

from ._tasks import BUNDLED, task_folders

_NOT_SEARCHED = {".git", "site-packages", "node_modules", "__pycache__"}
# That of an installed benchgate names, and digests, each bundled solution.
_LIST_OF_FILES = "benchgate-*.dist-info/RECORD"
# How kept answers, a journal and a scorecard start. The last two name hidden tests.
_RESULTS = (b'{"answers":', b'{"journal":', b'{\n  "version":')


def tasks_secrets(source: Path) -> list[Path]:
    """The tasks, where their links lead, and the history of each repository that holds them."""
    folders = task_folders(source) if source.is_dir() else []
    parts = [folder / part for folder in folders for part in ("tests", "solution")]
    places = {path.resolve() for path in (BUNDLED, source, *folders, *parts)}
    outermost = {path for path in places if places.isdisjoint(path.parents)}
    histories = {
        folder / name for path in outermost for folder in path.parents for name in (".git", ".hg")
    }
    sites = (Path(str(found.locate_file(""))) for found in distributions(name="benchgate"))
    lists = (file for site in sites for file in site.glob(_LIST_OF_FILES))
    return sorted(outermost | {path.resolve() for path in (*histories, *lists) if path.exists()})


def secrets_within(folder: Path) -> list[Path]:
    """In a folder that is shown: the results of earlier runs, and another copy of our tasks."""
    found = []
    for place, folders, files in os.walk(folder.resolve()):
        if "site-packages" in folders:
            site = Path(place, "site-packages")
            found += [*site.glob(f"benchgate_suites/{BUNDLED.name}"), *site.glob(_LIST_OF_FILES)]
        if ".benchgate" in folders:
            found.append(Path(place, ".benchgate"))
        folders[:] = [name for name in folders if name not in (*_NOT_SEARCHED, ".benchgate")]
        found += filter(_is_a_result, (Path(place, name) for name in files if ".j" in name))
    return found


def _is_a_result(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with suppress(OSError), file.open("rb") as opened:
        start = opened.read(200)
        is_a_card = start.startswith(_RESULTS[-1])
        return start.startswith(_RESULTS) and (not is_a_card or b'"agent-bench"' in start)
    return False
