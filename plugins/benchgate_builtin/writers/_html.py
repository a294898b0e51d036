"""One page that works offline."""

from collections.abc import Sequence

from benchgate import Ranking, Scorecard, Section, Verdict, Writer

from .page.card import card_page
from .page.ranking import ranking_page
from .page.verdict import verdicts_page


class HtmlWriter(Writer):
    """One page that works offline, with pictures, and cases that can be searched."""

    name = "html"
    suffixes = (".html",)
    redacts = True

    @classmethod
    def wrote(cls, text: str) -> bool:
        return text.startswith("<!doctype html>") and ": benchgate</title>" in text

    def verdicts(self, verdicts: Sequence[Verdict]) -> str:
        return verdicts_page(verdicts, answers=self.shows_answers)

    def scorecard(self, card: Scorecard, sections: Sequence[Section]) -> str:
        return card_page(card, sections, answers=self.shows_answers)

    def ranking(self, ranking: Ranking) -> str:
        return ranking_page(ranking)
