"""What the incumbent and its replacement cost, at the caller's prices. Exact, and pure."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Self

from attrs import evolve, frozen

from benchgate import BadInput, Chart, Outcome, Refused, Report, Scorecard, Status, Table, Usage
from benchgate.text import percent, quoted
from benchgate.units import exact

_CURRENCY = r"(?:us\$|[$€£¥]|usd|eur|gbp)?"
_PRICE = re.compile(
    rf"{_CURRENCY} ?(?P<amount>[-+\d.,e]+?) ?{_CURRENCY}"
    r"(?: ?(?:/|per) ?(?P<unit>[a-z\d,. ]*?) ?(?:input |output )?(?:tok(?:ens?)?)?)?"
)
_TOKENS = {
    **dict.fromkeys(("", "1"), 1),
    **dict.fromkeys(("k", "1k", "thousand", "1000"), 1000),
    **dict.fromkeys(("m", "1m", "mio", "1mio", "million", "1million", "1000000"), 1_000_000),
}
_UNIT_SLIP = 100_000
NEEDED = ("incumbent_price", "replacement_price")
_REDUCER = ("reducer_input_price", "reducer_output_price")


def price(value: object) -> Fraction:
    """Per token, from `3e-6`, or from `3/M` or `$3 per 1M tokens` for a million."""
    written = " ".join(str(value).lower().split())
    found = _PRICE.fullmatch(written) if len(written) < 100 and written[-1:] != "/" else None
    tokens = found and _TOKENS.get(re.sub(r" |[,.](?=000)|\.$", "", found["unit"] or ""))
    if not found or not tokens:
        raise BadInput(f"{quoted(value)} is not a price; write 3e-6 for a token, or 3/M")
    if (amount := exact(found["amount"])) < 0:
        raise BadInput(f"a price cannot be negative: {value}")
    return amount / tokens


SETTINGS = dict.fromkeys([*NEEDED, *_REDUCER, *(f"baseline_{key}" for key in _REDUCER)], price)


@frozen
class Bill:
    report: Report
    incumbent_tokens: int
    incumbent: Fraction
    # What the replacement's reducer spends itself, and then its total.
    overhead: Fraction
    replacement: Fraction

    @classmethod
    def of(
        cls,
        card: Scorecard,
        base: Scorecard | None,
        prices: Mapping[str, Any],
        *,
        base_errors_free: bool = True,
    ) -> Self:
        """Raise `Refused` where a cost is unknown, or there is nothing to save on."""
        low, high = sorted(prices[key] for key in NEEDED)
        if low and high >= _UNIT_SLIP * low:
            raise Refused("one price is a hundred thousand times the other. Does one lack its /M?")
        report = Report.of(_with_errors_billed(card))
        tokens, spent = report.raw_tokens, Fraction(0)
        if base is not None:
            before = Report.of(_without_errors(base) if base_errors_free else base)
            tokens, spent = before.kept_tokens, _overhead(before, "baseline", prices, "baseline_")
        incumbent = tokens * prices["incumbent_price"] + spent
        if not incumbent:
            raise Refused("the incumbent spends nothing, so nothing can be saved. Check its price.")
        overhead = _overhead(report, "challenger", prices)
        replacement = report.kept_tokens * prices["replacement_price"] + overhead
        return cls(report, tokens, incumbent, overhead, replacement)

    @property
    def saving(self) -> Fraction:
        return 1 - self.replacement / self.incumbent

    def chart(self, prices: Mapping[str, Any]) -> Chart:
        """From a price of 0 to past where the two lines cross."""
        kept = self.report.kept_tokens
        even = (self.incumbent - self.overhead) / kept if kept else 0
        highest = max(even, prices["replacement_price"], prices["incumbent_price"]) * 5 / 4
        at = [Fraction(0), prices["replacement_price"], highest]
        lines = {
            "replacement": [(float(p * 10**6), float(self.overhead + kept * p)) for p in at],
            "incumbent": [(float(p * 10**6), float(self.incumbent)) for p in at],
        }
        return Chart("Cost against price", "replacement_price, per million tokens", "cost", lines)

    @property
    def rows(self) -> list[tuple[str, str]]:
        room, kept = self.incumbent - self.overhead, self.report.kept_tokens
        break_even = f"{amount(room / kept * 10**6)}/M" if kept and room >= 0 else "none"
        own = f", of which the reducer spends {amount(self.overhead)}" if self.overhead else ""
        return [
            ("the incumbent costs", amount(self.incumbent)),
            ("the replacement costs", amount(self.replacement) + own),
            ("saving", percent(self.saving)),
            ("break-even replacement_price", break_even),
        ]


def _without_errors(card: Scorecard) -> Scorecard:
    """Its errors must not make a baseline look dear, by their text or by their usage."""
    if not card.errors:
        return card
    return evolve(card, outcomes=[o for o in card.outcomes if o.status is not Status.ERROR])


def _with_errors_billed(card: Scorecard) -> Scorecard:
    """A call that errors may report little or nothing, and must not be cheaper than an answer."""
    if not card.errors:
        return card
    answered = Report.of(_without_errors(card))
    if not answered.spent_input_tokens and not answered.spent_output_tokens:
        return card
    billed = (_billed(o, answered) if o.status is Status.ERROR else o for o in card.outcomes)
    return evolve(card, outcomes=billed)


def _billed(error: Outcome, answered: Report) -> Outcome:
    """At least the mean usage of the answers, and more in proportion if its text is longer."""
    by_length = Fraction(error.values.get("raw_tokens", 0), max(answered.raw_tokens, 1))
    share = max(by_length, Fraction(1, answered.card.passed + answered.card.failed))
    reported = error.usage or Usage(0, 0)
    input_tokens = max(reported.input_tokens, math.ceil(share * answered.spent_input_tokens))
    output_tokens = max(reported.output_tokens, math.ceil(share * answered.spent_output_tokens))
    return evolve(error, usage=Usage(input_tokens, output_tokens))


def _overhead(report: Report, side: str, prices: Mapping[str, Any], prefix: str = "") -> Fraction:
    cost = report.cost(0, *(prices.get(prefix + key, prices.get(key)) for key in _REDUCER))
    if cost is None:
        raise Refused(
            f"the {side}'s reducer spent {report.spent_input_tokens:,} input and "
            f"{report.spent_output_tokens:,} output tokens of its own, at an unknown cost. "
            f"Set {' and '.join(_REDUCER)}."
        )
    return cost


def amount(money: Fraction) -> str:
    return f"{float(money):,.2f}" if money >= 10 else f"{float(money):.4g}"


def summary(report: Report, bill: Bill | None) -> Table:
    """Success first, then money, and last the tokens, which decide nothing alone."""
    card = report.card
    before = bill.incumbent_tokens if bill else report.raw_tokens
    ratio = f" ({report.kept_tokens / before:.1%})" if before else ""
    rows = [
        ("cases with every fact kept", f"{card.passed:,} of {card.counted:,}"),
        *(bill.rows if bill else []),
        ("tokens", f"{report.kept_tokens:,} in place of {before:,}{ratio}"),
    ]
    return Table("Reduction", ["", ""], rows)
