"""A conformance kit for suites."""

import json
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from ._errors import BadInput
from ._files import StrPath
from ._judge import judge
from ._plan import Plan
from ._runner import Run
from ._scorecard import Scorecard, Status, digest
from ._store import dumps, load, save
from ._suite import Suite
from .text import some


def check_suite(
    suite: str | type[Suite],
    subject: str | Callable[..., Any] | None = None,
    cases: StrPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    judge_settings: Mapping[str, Any] | None = None,
    changed_cases: StrPath | None = None,
    sample: int = 10,
) -> None:
    """Raise `AssertionError`, saying what to mend, unless the suite behaves as the judge assumes.

    `subject` should work, and defaults to the first built-in; it runs on `sample` cases.
    `changed_cases` has the same ids as `cases` and other content in each, for a suite that gives
    its own digests to content which is loaded late.
    """
    try:
        plan, again = (Plan.of(suite, cases, settings) for _ in range(2))
        changed = changed_cases and Plan.of(suite, changed_cases, settings)
    except BadInput as error:
        raise AssertionError(f"the suite cannot list its cases: {error}") from error
    ids = [case.id for case in plan.cases]
    _require(
        ids == [case.id for case in again.cases], "ids differ between two listings of the cases"
    )
    _require(plan.digests == again.digests, "digests differ between two listings of the cases")
    _check_digests(plan, changed or None)

    few = evolve(plan, cases=plan.cases[:sample], digests=plan.digests[:sample])
    chosen = subject or next(iter(plan.suite.baselines), None)
    assert chosen, "give check_suite a subject: the suite has no built-in one"
    card, crashed = (Run(few, few.job(each)).finish() for each in (chosen, _crash))
    causes = some([outcome.detail for outcome in card.outcomes], 1)
    _require(card.passed + card.failed > 0, f"the subject scored no case: {causes}")
    hidden = [o.id for o in crashed.outcomes if o.status not in (Status.ERROR, Status.SKIPPED)]
    _require(
        not hidden, f"a crashing subject is no error in {some(hidden)}; let its exception through"
    )
    _check_file(card)

    ask = partial(judge, base=card, settings=judge_settings)
    whole = ask(card)
    _require(whole.comparison is not None, f"two equal runs cannot be compared: {whole!r}")
    first, *rest = card.outcomes
    for short in (rest, [evolve(first, status=Status.PENDING), *rest]):
        verdict = ask(evolve(card, outcomes=short))
        _require(verdict.comparison is None and not verdict, f"a shortened run got {verdict!r}")


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def _crash(*_: object) -> None:
    raise RuntimeError("a deliberate crash")


def _check_digests(plan: Plan, changed: Plan | None) -> None:
    contents: dict[str, str] = {}
    for case, found in zip(plan.cases, plan.digests, strict=True):
        try:
            content = digest(case.input, case.expected)
        except (TypeError, ValueError):
            continue
        _require(
            contents.setdefault(found, content) == content,
            f"{case.id} shares its digest with other content",
        )
        _require(
            found not in (case.id, digest(case.id)),
            f"the digest of {case.id} follows its id, not its content",
        )
    if changed:
        before = set(zip((case.id for case in plan.cases), plan.digests, strict=True))
        after = zip((case.id for case in changed.cases), changed.digests, strict=True)
        stuck = [name for name, found in after if (name, found) in before]
        _require(not stuck, f"the digest of {some(stuck)} does not follow its content")


def _check_file(card: Scorecard) -> None:
    """Loading a card holds it to all that the schema says, and more."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            save(card, path := Path(folder, "card.json"))
            loaded = load(path)
        except (BadInput, TypeError) as error:
            raise AssertionError(f"the scorecard does not meet the schema: {error}") from error
    same = loaded == card and json.loads(dumps(loaded)) == json.loads(dumps(card))
    _require(same, "the scorecard changes when it is saved and loaded")
