"""The form for people. Its drawing is imported late, since rich is slow to load."""

from collections.abc import Sequence

from benchgate import Scorecard, Section, Verdict, Writer


class TextWriter(Writer):
    """For people: a verdict on one screen."""

    name = "text"

    def verdicts(self, verdicts: Sequence[Verdict]) -> str:
        from ._page import Page
        from ._verdict import draw_verdicts

        draw_verdicts(page := Page(self.terminal), verdicts)
        return page.text()

    def scorecard(self, card: Scorecard, sections: Sequence[Section]) -> str:
        from ._card import draw_card
        from ._page import Page

        draw_card(page := Page(self.terminal), card, sections)
        return page.text()
