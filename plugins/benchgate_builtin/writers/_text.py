"""The form for people."""

import re
from collections.abc import Sequence

from benchgate import Ranking, Scorecard, Section, Verdict, Writer

from .screen.card import draw_card
from .screen.verdict import draw_ranking, draw_verdicts

# A verdict; or a card, with its totals or the title of its first table.
_OWN = re.compile(
    r"(PASS|FAIL|REFUSED|INCONCLUSIVE|RANKED)( \(.*\))?(  .*)?(\n  \w+  |(\n.+)*\n\n +rank  )"
    r"|(.+\n){0,9}?.*\bon [\w.-]+\n(  [\d,]+ of [\d,]+ (passed|scored)|\n  [A-Z])"
)


class TextWriter(Writer):
    """For people: a verdict on one screen."""

    name = "text"
    redacts = True

    @classmethod
    def wrote(cls, text: str) -> bool:
        return bool(_OWN.match(text))

    def verdicts(self, verdicts: Sequence[Verdict]) -> str:
        return draw_verdicts(verdicts, terminal=self.terminal, answers=self.shows_answers)

    def scorecard(self, card: Scorecard, sections: Sequence[Section]) -> str:
        return draw_card(card, sections, terminal=self.terminal)

    def ranking(self, ranking: Ranking) -> str:
        return draw_ranking(ranking, terminal=self.terminal)
