"""The three ways in which benchgate and its plugins say no."""

from collections.abc import Iterator
from contextlib import contextmanager


class BadInput(ValueError):
    """A file, option or setting that cannot be used. The message names the place and the cause."""


class Refused(Exception):
    """Raised by a rule whose cards cannot be compared. The message says what to do next."""


class SubjectError(Exception):
    """The subject gave no usable answer. It costs that one case an `error`."""


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Put `place` before the message of any `BadInput` raised within."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def explain(error: BaseException) -> str:
    """An exception in a line. Ours speak for themselves; others need their type."""
    if isinstance(error, BadInput | SubjectError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
