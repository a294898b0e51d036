"""Draw a scorecard."""

from collections import Counter
from collections.abc import Sequence

from benchgate import Scorecard, Section, Status, Table, plugins
from benchgate.stats import wilson
from benchgate.text import one_line

from ._page import Page, words
from ._shared import totals

_SHOWN = 5


def draw_card(page: Page, card: Scorecard, sections: Sequence[Section]) -> None:
    page.line(words(one_line(card.subject), "bold"), words(f" on {card.suite}"))
    # Where a rule aligns its own rows, a pass rate says nothing.
    rules = [plugins().rules.get(spec.partition("=")[0]) for spec in card.rules]
    if all(rule is None or rule.guards for rule in rules):
        summary = totals(card)
        if card.counted and not card.pending:
            summary += "; 95% interval {:.1%} to {:.1%}".format(*wilson(card.passed, card.counted))
        page.line(words(f"  {summary}"))
    if not sections:
        sections = [Table("Metrics", ["", ""], [(k, f"{v:g}") for k, v in card.metrics.items()])]
    listed = (_first(card, status) for status in (Status.FAILED, Status.SKIPPED))
    for table in (*sections, _errors(card), *listed):
        page.table(table)


def _errors(card: Scorecard) -> Table:
    errored = [outcome for outcome in card.outcomes if outcome.status is Status.ERROR]
    first = {outcome.detail: outcome.name for outcome in reversed(errored)}
    causes = Counter(outcome.detail for outcome in errored).most_common(_SHOWN)
    rows = [(number, first[cause], one_line(cause)) for cause, number in causes]
    return Table("Commonest errors", ["cases", "such as", "cause"], rows)


def _first(card: Scorecard, status: Status) -> Table:
    found = [outcome for outcome in card.outcomes if outcome.status is status]
    title = status.capitalize() + (
        f", the first {_SHOWN} of {len(found):,}" if found[_SHOWN:] else ""
    )
    return Table(title, ["", ""], [(o.name, one_line(o.detail)) for o in found[:_SHOWN]])
