"""The run report of SWE-bench's harness."""

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from benchgate import BadInput, Outcome, Refused, Rule, Scorecard, Source, Status
from benchgate.text import count

from .foreign import (
    Foreign,
    document,
    noting,
    recorded,
    require_version,
    text,
    unaccounted,
    unfinished,
)

_LISTS = {
    "resolved": (Status.PASSED, ""),
    "unresolved": (Status.FAILED, ""),
    "empty_patch": (Status.FAILED, "the patch is empty"),
    "error": (Status.ERROR, "the harness could not evaluate it"),
    "incomplete": (Status.PENDING, ""),
}
_BROKEN = (Status.ERROR, "its environment broke")


class SweBench(Foreign):
    """SWE-bench run reports. What was not submitted is pending, unless `cases=N` plans a subset."""

    name = "swe-bench"

    def knows(self, source: Source) -> bool:
        return document(source, "resolved_ids", "total_instances") is not None

    def convert(self, source: Source) -> Scorecard:
        report = document(source)
        require_version(report.get("schema_version"), 2)
        if report["resolved_instances"] != len(report["resolved_ids"]):
            raise BadInput("resolved_instances disagrees with resolved_ids")
        # The harness lists these among the unresolved too.
        broken = set(report.get("infra_failure_ids", ()))
        outcomes = []
        for kind, usual in _LISTS.items():
            for name in report[f"{kind}_ids"]:
                status, detail = _BROKEN if name in broken else usual
                outcomes.append(Outcome(text(name), status, detail=detail))
        outcomes += list(_beyond(report, len(outcomes)))
        return recorded(self.card(source.path.name, outcomes), {"planned": True})

    @classmethod
    def aligned(
        cls, card: Scorecard, base: Scorecard | None, rules: Sequence[Rule]
    ) -> tuple[Scorecard, Scorecard | None]:
        sizes = [int(rule.spec.partition("=")[2]) for rule in rules if rule.name == "cases"]
        if sizes:
            return _subset(card, sizes[0]), _subset(base, sizes[0]) if base else None
        submitted = _submitted(card)
        is_shared = base is None or _submitted(base) == submitted
        if is_shared and 0 < len(submitted) < card.cases and _is_whole(card):
            who = "the run has" if base is None else "both runs have the same"
            raise Refused(
                f"{who} {len(submitted):,} of {count(card.cases, 'instance')}.",
                advice=f"If that subset was planned, add the rule cases={len(submitted)}. "
                "Otherwise submit the rest.",
            )
        return card, base


def _beyond(report: dict[str, Any], listed: int) -> Iterator[Outcome]:
    """What the report tells of, and its lists of results lack."""
    if (unlisted := report["total_instances"] - listed) > 0:
        yield unfinished(f"{unlisted:,} more instances were planned")
    for kind in ("unresolved", "empty_patch", "error", "infra_failure"):
        said = report.get(f"{kind}_instances")
        yield from unaccounted(f"{kind} instances", said, len(report.get(f"{kind}_ids", ())))
    evaluated = {*report["resolved_ids"], *report["unresolved_ids"], *report["error_ids"]}
    completed = max(report.get("completed_instances", 0), len(report.get("completed_ids", ())))
    yield from unaccounted("completed instances", completed, len(evaluated))
    # Predictions for instances outside the data set are submitted too, and rightly in no list.
    if lost := set(report.get("submitted_ids", ())) & set(report["incomplete_ids"]):
        yield unfinished(f"{len(lost):,} submitted instances have no result")


def _submitted(card: Scorecard) -> set[str]:
    return {outcome.id for outcome in card.outcomes if outcome.status is not Status.PENDING}


def _is_whole(card: Scorecard) -> bool:
    """Whether the report names all of its instances, so that nothing stands in for any."""
    return not any(name.startswith("(") for name in card.names(Status.PENDING))


def _subset(card: Scorecard, planned: int) -> Scorecard:
    submitted = _submitted(card)
    if len(submitted) != planned or not card.pending or not _is_whole(card):
        return card
    note = (
        f"cases={planned} plans a subset: the other {card.pending:,} of "
        f"{count(card.cases, 'instance')} were not submitted, and are left out."
    )
    return noting(evolve(card, outcomes=(o for o in card.outcomes if o.id in submitted)), note)
