"""The ways in which benchgate and its plugins say no."""

from collections.abc import Iterator
from contextlib import contextmanager


class BadInput(ValueError):
    """A file, option or setting that cannot be used. The message names the place and the cause."""


class Refused(Exception):
    """Two runs cannot be compared, or cannot be made so that they could.

    The message is the `finding`, and then the `advice`, which says what to do next.
    """

    def __init__(self, finding: str = "", advice: str = "") -> None:
        super().__init__(f"{finding} {advice}" if advice else finding)
        self.finding, self.advice = finding, advice


class FatalError(BadInput):
    """No further case could succeed, as with a bad key or a full disk. It stops the run."""


class NotAResult(TypeError, ValueError):
    """A scorer gave what no answer could make right. It stops the run."""


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Put `place` before the message of any `BadInput` raised within."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None
