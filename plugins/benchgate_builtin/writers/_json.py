"""The form for programs."""

import json
import re
from collections.abc import Sequence
from typing import Any

from attrs import asdict

from benchgate import Answer, Comparison, Scorecard, Section, Verdict, Writer, dumps, plain

from ._shared import all_sections, changed_cases

_OWN = re.compile(r'(?s)\s*\{\s*"verdict": "(pass|fail|refused|inconclusive)",.*"checks": ')


class JsonWriter(Writer):
    """For programs."""

    name = "json"
    suffixes = (".json",)
    redacts = True

    @classmethod
    def wrote(cls, text: str) -> bool:
        return bool(_OWN.match(text))

    def verdicts(self, verdicts: Sequence[Verdict]) -> str:
        each = [_verdict(verdict) for verdict in verdicts]
        worst = Answer.worst(verdict.verdict for verdict in verdicts)
        document = each[0] if len(each) == 1 else {"verdict": worst, "gates": each}
        return json.dumps(plain(document), indent=2, allow_nan=False) + "\n"

    def scorecard(self, card: Scorecard, sections: Sequence[Section]) -> str:
        return dumps(card)


def _verdict(verdict: Verdict) -> dict[str, Any]:
    document = {
        "verdict": verdict.verdict,
        "label": verdict.label,
        "gate": verdict.gate,
        "challenger": _side(verdict.card) if verdict.card else None,
        "baseline": _side(verdict.base) if verdict.base else None,
        "checks": [
            {"rule": check.rule, "verdict": check.verdict, "reason": check.reason}
            for check in verdict.checks
        ],
        "comparison": _comparison(verdict.comparison) if verdict.comparison else None,
        "changed_cases": changed_cases(verdict) or None,
        "counts_only": verdict.counts_only,
        "notes": verdict.notes,
        "sections": [
            {"kind": type(s).__name__.lower(), **asdict(s)} for s in all_sections(verdict)
        ],
    }
    return {key: value for key, value in document.items() if value is not None}


def _side(card: Scorecard) -> dict[str, Any]:
    keys = ("suite", "subject", "cases", "passed", "errors", "skipped", "pending")
    side = {key: getattr(card, key) for key in keys}
    side |= {
        key: card.provenance[key] for key in ("commit", "dirty", "time") if key in card.provenance
    }
    return side | ({"served_by": card.models} if card.models else {})


def _comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "cases": comparison.cases,
        "gained": len(comparison.gained),
        "lost": len(comparison.lost),
        "difference_points": float(comparison.difference * 100),
        "interval_points": [round(bound * 100, 6) for bound in comparison.interval],
        "lost_cases": [outcome.name for outcome in comparison.lost],
        "gained_cases": [outcome.name for outcome in comparison.gained],
    }
