"""The base classes of readers and writers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from .._errors import BadInput
from .._files import Source
from .._records.ranking import Ranking
from .._records.scorecard import Scorecard
from .._records.sections import Section
from .._records.verdict import Verdict
from .rule import Rule


class Reader(ABC):
    """Turns another tool's results into a scorecard. It is chosen by content."""

    name: ClassVar[str]
    # A fallback is asked only about files that nothing else knows.
    fallback: ClassVar[bool] = False
    # The keys of `source.choices` that it reads, to pick one part of a file.
    choices: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def takes(cls, key: str) -> bool:
        """Whether it reads this choice."""
        return key in cls.choices

    @abstractmethod
    def knows(self, source: Source) -> bool:
        """Whether this file is of its format. Every reader is asked about every file."""

    @abstractmethod
    def read(self, source: Source) -> Scorecard:
        """Raise `BadInput`, with the place and the cause, if the file cannot be read whole."""

    @classmethod
    def aligned(
        cls, card: Scorecard, base: Scorecard | None, rules: Sequence[Rule]
    ) -> tuple[Scorecard, Scorecard | None]:
        """Two cards of this reader's suite, as they are to be judged under these rules.

        Nothing may be left out or filled in silently: say so in a card's `provenance["notes"]`.
        """
        return card, base


class Writer(ABC):
    """A `--format`. `terminal` says whether its text goes straight to one."""

    name: ClassVar[str]
    # `--out` picks this writer for a file with one of these endings.
    suffixes: ClassVar[tuple[str, ...]] = ()
    # A variable that may name a file, to which every verdict is then appended in this form.
    appends_to: ClassVar[str | None] = None
    # It passes every text through `printable`, or else its whole output is redacted for it.
    redacts: ClassVar[bool] = False
    # Whether it may show cases' questions and kept answers. `--answers` sets this for any writer.
    shows_answers = True

    @classmethod
    def wrote(cls, text: str) -> bool | None:
        """Whether this is its own earlier output, which `--out` may replace. None: unknown."""
        return None

    def __init__(self, terminal: bool = False) -> None:
        self.terminal = terminal

    @abstractmethod
    def verdicts(self, verdicts: Sequence[Verdict]) -> str:
        """One document, for one verdict or for those of several gates."""

    @abstractmethod
    def scorecard(self, card: Scorecard, sections: Sequence[Section]) -> str:
        """One document for a scorecard, with the sections that its suite draws."""

    def ranking(self, ranking: Ranking) -> str:
        """One document for `benchgate rank`."""
        raise BadInput(f"the format {self.name} has no form for a ranking; choose another")
