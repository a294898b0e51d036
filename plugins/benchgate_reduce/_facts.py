"""Whether a fact is whole in a text, colour codes and runs of white space aside."""

from collections.abc import Iterator
from enum import Flag, auto
from functools import cached_property
from unicodedata import normalize

from attrs import frozen

from ._lines import without_colour
from ._words import within_word


class Cut(Flag):
    """The ends of a fact that fall within a longer word or number."""

    NONE = 0
    START = auto()
    END = auto()


@frozen
class Fact:
    text: str
    # A fact that even the raw text holds only as a fragment is meant as one.
    may_cut: Cut = Cut.NONE


def normalised(text: str) -> str:
    return normalize("NFC", " ".join(without_colour(text).split()))


@frozen(slots=False)
class Output:
    """A tool's output, raw or reduced."""

    text: str

    def find(self, fact: str) -> Fact | None:
        """The fact, as whole as it is anywhere here."""
        if self.holds(Fact(fact)):
            return Fact(fact)
        least = min(self._cuts(fact), key=len, default=None)
        return None if least is None else Fact(fact, least)

    def holds(self, fact: Fact) -> bool:
        return any(cut in fact.may_cut for cut in self._cuts(fact.text))

    def _cuts(self, fact: str) -> Iterator[Cut]:
        """How the fact is cut, at each place where it occurs."""
        fact, text = normalised(fact), self._normalised
        start = text.find(fact)
        while start >= 0:
            cut = Cut.START if within_word(text, start) else Cut.NONE
            yield cut | Cut.END if within_word(text, start + len(fact)) else cut
            start = text.find(fact, start + 1)

    @cached_property
    def _normalised(self) -> str:
        return normalised(self.text)
