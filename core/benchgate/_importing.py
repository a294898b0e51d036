"""Import users' code as it stands on disk.

Python takes cached bytecode for current if the source has the same size and the same second of
modification. A quick edit passes that test, and the old code would run under the new code's name.
"""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from os import PathLike
from pathlib import Path
from types import ModuleType

from ._digest import digest

_STANDARD_LIBRARY = str(Path(importlib.__file__).parent.parent)
# By name, the file of each module that `importing_afresh` has seen, and when that had changed.
_imported: dict[str, tuple[Path, int]] = {}


def import_file(path: str | PathLike[str]) -> ModuleType:
    """Run a Python file as a module, whose name is the file's unless that is taken."""
    name = Path(path).stem
    # Two subjects may both be called router.py.
    if name in sys.modules:
        name = f"{name}_{digest(str(path))}"
    return import_as(name, path)


def import_as(name: str, path: str | PathLike[str]) -> ModuleType:
    distrust_stale_bytecode()
    found = importlib.util.spec_from_file_location(name, path)
    assert found is not None
    assert found.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


@contextmanager
def importing_afresh() -> Iterator[None]:
    """If a module that such a block imported has been edited since, all of those are run anew."""
    distrust_stale_bytecode()
    if any(changed_at(file) != then for file, then in _imported.values()):
        for name, (file, _) in _imported.items():
            if getattr(sys.modules.get(name), "__file__", None) == str(file):
                del sys.modules[name]
        _imported.clear()
    known = set(sys.modules)
    yield
    for name in sys.modules.keys() - known:
        source = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
        is_a_users = not _is_installed(source) and not name.startswith("benchgate")
        if source.endswith(".py") and is_a_users:
            _imported[name] = Path(source), changed_at(Path(source))


def changed_at(file: Path) -> int:
    """When the file was last written, or 0. Unlike `st_mtime`, `st_ctime` cannot be set back."""
    with suppress(OSError):
        found = file.stat()
        return max(found.st_mtime_ns, found.st_ctime_ns)
    return 0


def is_stale(bytecode: Path, source: Path) -> bool:
    """Whether the source may have changed since it was compiled."""
    with suppress(OSError):
        return changed_at(source) >= bytecode.stat().st_mtime_ns
    return False


@cache
def distrust_stale_bytecode() -> None:
    """From now on this process compiles such a source anew, unless it is an installed library's."""
    read = SourceFileLoader.get_data

    def get_data(loader: SourceFileLoader, path: str) -> bytes:
        is_bytecode = str(path).endswith(".pyc") and not _is_installed(loader.path)
        if is_bytecode and is_stale(Path(path), Path(loader.path)):
            # The loader then turns to the source.
            raise FileNotFoundError(path)
        return read(loader, path)

    type.__setattr__(SourceFileLoader, "get_data", get_data)


def _is_installed(source: str) -> bool:
    return "-packages" in source or source.startswith(_STANDARD_LIBRARY)
