"""Which code is the project's own. What is installed goes by its version instead."""

import inspect
from contextlib import suppress
from functools import cache
from pathlib import Path

from .imports import is_installed


def local_file(kind: type) -> Path | None:
    """The file that defines a class, unless that is installed, or is one of benchgate's."""
    if is_ours(kind.__module__):
        return None
    with suppress(TypeError, OSError):
        file = Path(inspect.getfile(kind)).resolve()
        if file.suffix == ".py" and file.is_file() and not is_installed(file):
            return file
    return None


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in _our_packages()


@cache
def _our_packages() -> set[str]:
    from importlib.metadata import distribution

    return {entry.module.partition(".")[0] for entry in distribution("benchgate").entry_points}
