"""What the incumbent and its replacement cost, at the caller's prices. Exact, and pure."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Self

from attrs import evolve, frozen

from benchgate import Chart, Outcome, Refused, Report, Scorecard, Status, Table, Usage
from benchgate.text import percent
from benchgate.units import price

_UNIT_SLIP = 100_000
NEEDED = ("incumbent_price", "replacement_price")
_REDUCER = ("reducer_input_price", "reducer_output_price")
SETTINGS = dict.fromkeys([*NEEDED, *_REDUCER, *(f"baseline_{key}" for key in _REDUCER)], price)


@frozen
class Bill:
    report: Report
    incumbent_tokens: int
    incumbent: Fraction
    # What the replacement's reducer spends itself, and then its total.
    overhead: Fraction
    replacement: Fraction
    replacement_price: Fraction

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
            finding = "one price is a hundred thousand times the other."
            raise Refused(finding, advice="Does one lack its /M?")
        report = Report.of(_with_errors_billed(card))
        tokens, spent = report.raw_tokens, Fraction(0)
        if base is not None:
            before = Report.of(_without_errors(base) if base_errors_free else base)
            tokens, spent = before.kept_tokens, _overhead(before, "baseline", prices, "baseline_")
        incumbent = tokens * prices["incumbent_price"] + spent
        if not incumbent:
            finding = "the incumbent spends nothing, so nothing can be saved."
            raise Refused(finding, advice="Check its price.")
        overhead = _overhead(report, "challenger", prices)
        replacement = report.kept_tokens * prices["replacement_price"] + overhead
        return cls(report, tokens, incumbent, overhead, replacement, prices["replacement_price"])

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
    return evolve(card, outcomes=[o for o in card.outcomes if o.status is not Status.ERROR])


def _with_errors_billed(card: Scorecard) -> Scorecard:
    """A call that errors may report little or nothing, and must not be cheaper than an answer."""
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
    if any("lacks_usage" in outcome.values for outcome in report.card.counted_outcomes):
        raise Refused(f"the {side}'s reducer made calls whose tokens are unknown.")
    cost = report.cost(0, *(prices.get(prefix + key, prices.get(key)) for key in _REDUCER))
    if cost is None:
        raise Refused(
            f"the {side}'s reducer spent {report.spent_input_tokens:,} input and "
            f"{report.spent_output_tokens:,} output tokens of its own, at an unknown cost.",
            advice=f"Set {' and '.join(_REDUCER)}.",
        )
    return cost


def amount(money: Fraction) -> str:
    return f"{float(money):,.2f}" if money >= 10 else f"{float(money):.4g}"


def _against_a_cap(report: Report, bill: Bill | None) -> list[tuple[str, str]]:
    """Agents cut long output short anyway, so a saving on the raw text flatters any reducer."""
    cases = [outcome.values for outcome in report.card.counted_outcomes]
    cap = next((values["cap"] for values in cases if "cap" in values), None)
    if cap is None or report.card.pending:
        return []
    tokens = sum(values.get("capped_tokens", values.get("raw_tokens", 0)) for values in cases)
    passed = sum(values.get("cap_passes", True) for values in cases)
    found, ratio = f"{tokens:,} tokens", Fraction(report.kept_tokens, max(tokens, 1))
    if bill and (cost := tokens * bill.replacement_price):
        found, ratio = f"{found}, which cost {amount(cost)}", bill.replacement / cost
    beside = f"{percent(abs(ratio - 1))} {'more' if ratio > 1 else 'less'}"
    return [
        (f"a plain cap of {cap:,} characters", f"{found}; this reducer takes {beside}"),
        ("cases with every fact under that cap", f"{passed:,} of {len(cases):,}"),
    ]


def summary(report: Report, bill: Bill | None) -> Table:
    """Success first, then money, and last the tokens, which decide nothing alone."""
    card = report.card
    before = bill.incumbent_tokens if bill else report.raw_tokens
    ratio = f" ({report.kept_tokens / before:.1%})" if before else ""
    rows = [
        ("cases with every fact kept", f"{card.passed:,} of {card.counted:,}"),
        *(bill.rows if bill else []),
        ("tokens", f"{report.kept_tokens:,} in place of {before:,}{ratio}"),
        *_against_a_cap(report, bill),
    ]
    return Table("Reduction", ["", ""], rows)
