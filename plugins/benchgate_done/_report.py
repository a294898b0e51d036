"""The accounted list as Markdown, for a pull request."""

from collections.abc import Iterator, Sequence

from benchgate import Outcome, Status, Verdict
from benchgate.text import markdown as escaped, printable

from ._changes import Change
from ._markdown import fenced

_DIFF_LINES = 60


def diff_of(change: Change) -> str:
    lines = change.diff.expandtabs(4).splitlines()
    more = [f"({len(lines) - _DIFF_LINES:,} more lines)"] if lines[_DIFF_LINES:] else []
    return "\n".join([*(line[:300] for line in lines[:_DIFF_LINES]), *more])


def markdown(verdict: Verdict, outcomes: Sequence[Outcome], changes: Sequence[Change]) -> str:
    label = f" ({verdict.label})" if verdict.label else ""
    reasons = "; ".join(escaped(check.reason) for check in verdict.checks)
    parts = [f"**{verdict.verdict.upper()}{label}**: {reasons}"]
    items = [outcome for outcome in outcomes if "text" in outcome.values]
    if items:
        parts += ["### Checklist", "\n".join(map(_item, items))]
    if changes:
        parts += ["### Changed tests", *_changes(outcomes[len(items) :], changes)]
    return printable("\n\n".join(parts)) + "\n"


def _said(outcome: Outcome) -> str:
    if outcome.status is not Status.PASSED:
        return f"**not accounted for**: {escaped(outcome.detail)}"
    status = str(outcome.values.get("status") or outcome.values["change"]).replace("_", " ")
    return f"**{status}**: {escaped(outcome.values['reason'])}"


def _item(outcome: Outcome) -> str:
    box = "x" if outcome.values.get("status") in ("met", "n/a") else " "
    return f"- [{box}] {outcome.id}. {escaped(outcome.values['text'])} — {_said(outcome)}"


def _changes(outcomes: Sequence[Outcome], changes: Sequence[Change]) -> Iterator[str]:
    for outcome, change in zip(outcomes, changes, strict=True):
        name = " ".join(change.id.replace("`", "'").split())
        yield f"`{name}` — {_said(outcome)}"
        yield fenced(diff_of(change), "diff")
