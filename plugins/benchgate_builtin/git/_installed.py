"""Packages that were installed from the working tree, as copies that no commit governs."""

import filecmp
import json
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from ._git import git_list


def source_folders(tree: Path, top: Path, project: Path) -> list[Path]:
    """Where the copy at `top` keeps the project's modules, and those installed from `tree`."""
    folders = [project / "src", project]
    for name in installed_from(tree):
        patterns = (f":(glob)**/{name}/__init__.py", f":(glob)**/{name}.py")
        if found := git_list("ls-files", "-z", "--", *patterns, folder=top):
            source = top / min(found, key=lambda path: path.count("/"))
            package = source.parent if source.name == "__init__.py" else source
            folders.append(package.parent)
    return list(dict.fromkeys(folders))


def stale_folders(tree: Path, project: Path) -> list[Path]:
    """The source folders of which Python would import an earlier state, installed elsewhere."""
    folders = source_folders(tree, tree, project)
    # A subject's own folder is searched first as it is.
    return [folder for folder in folders if folder != project and _is_stale(folder)]


def installed_from(tree: Path) -> Iterator[str]:
    """The top-level modules of each distribution that pip or uv copied from a local path."""
    from importlib.metadata import PathDistribution
    from urllib.parse import unquote, urlsplit

    for entry in sys.path:
        for record in Path(entry).glob("*.dist-info/direct_url.json"):
            origin = json.loads(record.read_bytes())
            address = urlsplit(origin["url"])
            is_ours = address.scheme == "file" and Path(unquote(address.path)).is_relative_to(tree)
            if is_ours and not origin.get("dir_info", {}).get("editable"):
                files = PathDistribution(record.parent).files or ()
                tops = {file.parts[0].removesuffix(".py") for file in files}
                yield from sorted(filter(str.isidentifier, tops))


def _is_stale(folder: Path) -> bool:
    sources = [*folder.glob("*.py"), *(file.parent for file in folder.glob("*/__init__.py"))]
    for source in sources:
        found = PathFinder.find_spec(source.stem)
        if not (found and found.origin):
            continue
        origin = Path(found.origin)
        installed = origin.parent if found.submodule_search_locations else origin
        if installed.resolve() != source.resolve() and _differs(source, installed):
            return True
    return False


def _differs(source: Path, installed: Path) -> bool:
    """A build may add files, and leave out any but modules."""
    if source.is_dir():
        inner = (path for path in source.iterdir() if path.name != "__pycache__")
        return installed.is_dir() and any(_differs(path, installed / path.name) for path in inner)
    if not installed.is_file():
        return source.suffix == ".py"
    return not filecmp.cmp(source, installed, shallow=False)
