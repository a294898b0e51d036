"""The ways in which benchgate and its plugins say no."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ._secrets import redact

if TYPE_CHECKING:
    from ._scorecard import Usage


class BadInput(ValueError):
    """A file, option or setting that cannot be used. The message names the place and the cause."""


class Refused(Exception):
    """Two runs cannot be compared, or cannot be made so that they could.

    The message says what to do next.
    """


class SubjectError(Exception):
    """The subject gave no usable answer. It costs that one case an `error`."""

    # What it spent all the same.
    usage: "Usage | None" = None


class Hopeless(BadInput):
    """Raised by a subject with which no case can succeed, as with a bad key. It stops the run."""


class NotAResult(TypeError, ValueError):
    """A scorer gave what no answer could make right. It stops the run."""


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Put `place` before the message of any `BadInput` raised within."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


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
