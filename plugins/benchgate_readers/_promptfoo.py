"""promptfoo's `--output results.json`."""

from collections import Counter, defaultdict
from typing import Any

from benchgate import Outcome, Scorecard, Source, Status, digest
from benchgate.text import one_line

from ._foreign import Foreign, choose, document, require_version, text, unfinished

# A wrong answer fills `error` too, so only this tells the two apart.
_REASONS = {0: Status.FAILED, 1: Status.FAILED, 2: Status.ERROR}


class Promptfoo(Foreign):
    """promptfoo's JSON results."""

    name = "promptfoo"
    choices = ("provider", "prompt")

    def knows(self, source: Source) -> bool:
        return document(source, "evalId", "results") is not None

    def convert(self, source: Source) -> Scorecard:
        whole = document(source)
        require_version(whole["results"]["version"], 3)
        rows, columns = whole["results"]["results"], whole["results"]["prompts"]
        provider = choose(source, "provider", (column["provider"] for column in columns))
        labels = {n: c["label"] for n, c in enumerate(columns) if c["provider"] == provider}
        twice = Counter(labels.values())
        numbers = {label if twice[label] == 1 else f"{label} {n}": n for n, label in labels.items()}
        number = numbers[choose(source, "prompt", numbers)]
        ours = sorted(
            (row for row in rows if row["promptIdx"] == number), key=lambda r: r["testIdx"]
        )
        outcomes = _outcomes(ours)
        planned = (whole.get("config") or {}).get("tests")
        tests = [
            *(planned if isinstance(planned, list) else []),
            *(row["testCase"] for row in rows),
        ]
        names = {test.get("description") for test in tests if isinstance(test, dict)}
        never_ran = names - {row["testCase"].get("description") for row in ours} - {None, ""}
        outcomes += [Outcome(text(name), Status.PENDING) for name in never_ran]
        # Tests with no description can only be counted.
        if isinstance(planned, list) and len(outcomes) < len(planned):
            outcomes.append(unfinished("more tests were planned than ran"))
        return self.card(provider, outcomes)


def _outcomes(rows: list[dict[str, Any]]) -> list[Outcome]:
    """A test is known by its description, and by its variables where that is not enough."""
    variants: defaultdict[str, set[str]] = defaultdict(set)
    for test in (row["testCase"] for row in rows):
        variants[test.get("description") or ""].add(_content(test))
    seen: Counter[str] = Counter()
    outcomes = []
    for row in rows:
        description, content = row["testCase"].get("description") or "", _content(row["testCase"])
        is_enough = description and len(variants[description]) == 1
        name = text(description if is_enough else f"{description} {content}".strip())
        status = Status.PASSED if row["success"] is True else _REASONS[row["failureReason"]]
        detail = one_line(text(row.get("error") or "").partition("\n")[0])
        outcomes.append(Outcome(name, status, seen[name], digest=content, detail=detail))
        seen[name] += 1
    return outcomes


def _content(test: dict[str, Any]) -> str:
    return digest(test.get("vars"), test.get("assert"), test.get("threshold"))
