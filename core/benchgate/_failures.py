"""Exceptions from users' code, and how they are told."""

import sys
from pathlib import Path

from ._errors import BadInput, NotAResult
from ._secrets import redact


class Explained(Exception):
    """An exception whose message says all, so that neither its type nor its place is shown."""


def explain(error: BaseException) -> str:
    """An exception in a line. Ours speak for themselves; others need their type."""
    if isinstance(error, BadInput | Explained | NotAResult):
        return redact(str(error))
    return redact(f"{type(error).__name__}: {error}".removesuffix(": ")) + _where(error)


def _where(error: BaseException) -> str:
    """The last line of the user's own code that the exception passed through."""
    import traceback

    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
        if "site-packages" not in file and not _is_ours_or_pythons(module.partition(".")[0]):
            return f" ({Path(file).name}, line {line})"
    return ""


def _is_ours_or_pythons(package: str) -> bool:
    return package.startswith("benchgate") or package in sys.stdlib_module_names
