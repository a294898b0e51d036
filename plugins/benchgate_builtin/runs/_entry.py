"""What a journal holds for one repeat of one case."""

from typing import NamedTuple, Self

from benchgate import Outcome, Result, Status

from ._identity import Files


class Entry(NamedTuple):
    id: str
    repeat: int
    result: Result
    # The files that the subject first touched on this case.
    touched: Files

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        # Only a card that no run of ours wrote has an outcome without a status.
        status = outcome.status or Status.ERROR
        result = Result(status, outcome.detail, outcome.values, outcome.usage)
        return cls(outcome.id, outcome.repeat, result, {})
