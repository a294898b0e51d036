"""Exceptions from users' code, and how they are told."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ._errors import BadInput, NotAResult
from ._secrets import redact

if TYPE_CHECKING:
    from ._records.outcome import Usage


class SubjectError(Exception):
    """The subject gave no usable answer. It costs that one case an `error`."""

    # What it spent all the same.
    usage: "Usage | None" = None


class GraderError(SubjectError):
    """The subject answered, but a grader gave no usable grade. The case is an `error`."""


def explain(error: BaseException) -> str:
    """An exception in a line. Ours speak for themselves; others need their type."""
    if isinstance(error, BadInput | SubjectError | NotAResult):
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
