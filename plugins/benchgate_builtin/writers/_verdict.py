"""Draw a verdict."""

from collections.abc import Sequence

from rich.text import Text

from benchgate import Answer, Comparison, Outcome, Verdict
from benchgate.text import count, one_line, some

from ._page import Page, words
from ._shared import about, changed_table, headline, lead, margin, own_sections, sides

_COLOURS = {
    Answer.PASS: "green",
    Answer.FAIL: "red",
    Answer.REFUSED: "magenta",
    Answer.INCONCLUSIVE: "yellow",
}
_BAR = 41
_LOST_SHOWN = 3


def draw_verdicts(page: Page, verdicts: Sequence[Verdict]) -> None:
    for index, verdict in enumerate(verdicts):
        if index:
            page.line()
        _draw(page, verdict)
    if verdicts[1:]:
        page.line()
        worst = Answer.worst(verdict.verdict for verdict in verdicts)
        each = ", ".join(f"{verdict.gate}: {verdict.verdict}" for verdict in verdicts)
        page.line(
            _in_colour(worst.upper(), worst),
            words(f"  over {count(len(verdicts), 'gate')} ({each})"),
        )


def _in_colour(text: str, answer: Answer) -> Text:
    return words(text, f"bold {_COLOURS[answer]}")


def _draw(page: Page, verdict: Verdict) -> None:
    page.line(_in_colour(headline(verdict), verdict.verdict), words(f"  {about(verdict)}"))
    page.grid(row for side in sides(verdict) for row in _side(*side))
    if verdict.card:
        page.line()
    page.grid(
        [words(c.verdict, _COLOURS[c.verdict]), words(c.rule, "bold"), words(c.reason)]
        for c in verdict.checks
    )
    if verdict.comparison:
        page.line()
        page.grid(_evidence(verdict, verdict.comparison))
    for section in (changed_table(verdict, 2), *own_sections(verdict)):
        page.table(section)
    if verdict.notes:
        page.line()
        page.grid([words("note", "dim"), words(note)] for note in verdict.notes)


def _side(side: str, subject: str, totals: str, origin: str) -> list[list[Text]]:
    named = [words(side, "dim"), words(_shortened(subject))]
    if totals:
        named.append(words(totals))
    return [named, [words(""), words(origin, "dim")]] if origin else [named]


def _shortened(subject: str) -> str:
    """At the spec's cost, and not that of the models that served it."""
    spec, mark, served = subject.partition(" (served by ")
    return one_line(spec, 80) + mark + one_line(served)


def _evidence(verdict: Verdict, comparison: Comparison) -> list[list[Text]]:
    low, high = comparison.interval
    bar = _bar(low, float(comparison.difference), high, margin(verdict), _COLOURS[verdict.verdict])
    rows = [
        ("lead", words(lead(comparison) + _basis(verdict, comparison))),
        ("", bar),
        *_lost(comparison.lost),
        (f"gained {len(comparison.gained):,}", words(some([o.name for o in comparison.gained], 2))),
    ]
    return [[words(title, "dim"), content] for title, content in rows]


def _basis(verdict: Verdict, comparison: Comparison) -> str:
    """Where the lead is not that of the totals above."""
    is_whole = verdict.card is None or verdict.card.counted == comparison.cases
    return "" if is_whole else f", on {comparison.cases:,} of the cases"


def _lost(lost: Sequence[Outcome]) -> list[tuple[str, Text]]:
    if any(outcome.detail for outcome in lost[:_LOST_SHOWN]):
        lines = [one_line(f"{o.name}: {o.detail or o.status}", 160) for o in lost[:_LOST_SHOWN]]
        lines += [f"and {len(lost) - _LOST_SHOWN:,} more"] if lost[_LOST_SHOWN:] else []
    else:
        lines = [some([outcome.name for outcome in lost], 2)]
    return [("" if n else f"lost {len(lost):,}", words(line)) for n, line in enumerate(lines)]


def _bar(low: float, lead: float, high: float, margin: float, colour: str) -> Text:
    """The interval on an axis that also holds 0 and the margin."""
    marks = [low, high, 0, margin]
    start, span = min(marks), max(marks) - min(marks)

    def place(value: float) -> int:
        return 1 + round((value - start) / span * (_BAR - 3))

    cells = ["━" if place(low) <= cell <= place(high) else "─" for cell in range(_BAR)]
    if margin:
        cells[place(margin)] = "┊"
    cells[place(lead)] = "●"
    cells[place(0)] = "0"
    bar = Text("".join(cells))
    bar.stylize(colour, place(low), place(high) + 1)
    return bar.append(f"  ┊ margin {margin * 100:+g}" if margin else "", "dim")
