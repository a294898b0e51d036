"""Draw a scorecard."""

from collections import Counter
from collections.abc import Sequence

from benchgate import RowCard, Scorecard, Section, Status, Table
from benchgate.text import one_line

from .._numbers import numbers_table
from .._shared import summary, worst_cases
from ._layout import Page, words

_SHOWN = 5


def draw_card(card: Scorecard, sections: Sequence[Section], *, terminal: bool) -> str:
    page = Page(terminal)
    page.line(words(one_line(card.title), bold=True), words(f" on {card.suite}"))
    if not isinstance(card, RowCard):
        page.line(words(f"  {summary(card)}"))
    if not sections:
        sections = [Table("Metrics", ["", ""], [(k, f"{v:g}") for k, v in card.metrics.items()])]
    listed = (_first(card, status) for status in (Status.FAILED, Status.SKIPPED))
    numbers = numbers_table([card], metrics=False)
    for table in (numbers, *sections, _errors(card), *listed, *worst_cases(card)):
        page.table(table)
    return page.text()


def _errors(card: Scorecard) -> Table:
    errored = list(card.having(Status.ERROR))
    first = {outcome.detail: outcome.name for outcome in reversed(errored)}
    causes = Counter(outcome.detail for outcome in errored).most_common(_SHOWN)
    rows = [(number, first[cause], one_line(cause)) for cause, number in causes]
    return Table("Commonest errors", ["cases", "such as", "cause"], rows)


def _first(card: Scorecard, status: Status) -> Table:
    found = card.having(status)
    title = status.capitalize()
    if len(found) > _SHOWN:
        title += f", the first {_SHOWN} of {len(found):,}"
    return Table(title, ["", ""], [(o.name, one_line(o.detail)) for o in found[:_SHOWN]])
