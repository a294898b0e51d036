"""The conformance kit behind `benchgate.testing.check_suite`."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from benchgate import (
    BadInput,
    FatalError,
    Scorecard,
    Status,
    Suite,
    Verdict,
    digest,
    dumps,
    explain,
    judge,
    load,
    plain,
    save,
)
from benchgate._hooks.runner import SuiteCheck
from benchgate._records.outcome import ANSWERED
from benchgate.text import some

from .plan import Plan
from .run import Run

_LIST = """
import json, pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from benchgate_builtin.runs.conformance import Plan, _identity
print("\\n" + json.dumps(_identity(Plan.of(*pickle.load(sys.stdin.buffer)))))
"""


def check_suite(request: SuiteCheck) -> None:
    """Raise `AssertionError`, saying what to mend, unless the suite behaves as it should."""
    suite, cases, settings = request.suite, request.cases, request.settings
    changed_cases, sample = request.changed_cases, request.sample
    try:
        plan, again = (Plan.of(suite, cases, settings) for _ in range(2))
        changed = Plan.of(suite, changed_cases, settings) if changed_cases else None
    except BadInput as error:
        raise AssertionError(f"the suite cannot list its cases: {error}") from error
    others = {
        "two listings of the cases": _identity(again),
        "two processes; do they follow hash(), or a set's order?": _elsewhere(
            suite, cases, settings
        ),
    }
    for where, other in others.items():
        for part, found in _identity(plan).items():
            _require(not other or other[part] == found, f"{part} differ between {where}")
    _check_digests(plan, changed)

    few = evolve(plan, cases=plan.cases[:sample], digests=plan.digests[:sample])
    chosen = request.subject or next(iter(plan.suite.baselines), None)
    assert chosen, "give check_suite a subject: the suite has no built-in one"
    with warnings.catch_warnings():
        # The runner only warns of broken metrics, and `_check_figures` names them.
        warnings.filterwarnings("ignore", ".* gave no metrics")
        try:
            card, crashed = (Run(few, few.job(each)).finish() for each in (chosen, _crash))
        except FatalError as error:
            raise AssertionError(str(error)) from error
    causes = some([outcome.detail for outcome in card.outcomes], 1)
    _require(card.scored > 0, f"the subject scored no case: {causes}")
    hidden = [o.id for o in crashed.outcomes if o.status not in (Status.ERROR, Status.SKIPPED)]
    _require(
        not hidden, f"a crashing subject is no error in {some(hidden)}; let its exception through"
    )
    _check_scores(plan.suite, card)
    _check_file(card)
    _check_figures(plan.suite, card)

    ask = partial(judge, base=evolve(card, provenance={}), settings=request.judge_settings)
    if card.only_scored and plan.suite.rules == Suite.rules:
        ask = partial(ask, rules=[f"{name}:beats" for name in card.definition.ranges])
    whole = ask(card)
    _require(_is_paired(whole), f"two equal runs cannot be compared: {whole!r}")
    first, *rest = card.outcomes
    for short in (rest, [evolve(first, status=Status.PENDING), *rest]):
        verdict = ask(evolve(card, outcomes=short))
        _require(not _is_paired(verdict) and not verdict, f"a shortened run got {verdict!r}")


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def _is_paired(verdict: Verdict) -> bool:
    return verdict.comparison is not None or bool(verdict.leads)


def _check_scores(suite: Suite, card: Scorecard) -> None:
    """The runner has held each to its range."""
    answered = [outcome for outcome in card.outcomes if outcome.status in ANSWERED]
    for scale in suite.scales():
        lacking = [outcome.id for outcome in answered if scale.name not in outcome.scores]
        _require(not lacking, f"{some(lacking)} has no {scale.name}; give every answer each score")
    _require(
        card.only_scored in (0, card.scored),
        "some answers pass or fail, and others have only scores; give all a status, or none",
    )


def _crash(*_: object) -> None:
    raise RuntimeError("a deliberate crash")


def _identity(plan: Plan) -> dict[str, object]:
    return {
        "ids": [case.id for case in plan.cases],
        "digests": list(plan.digests),
        "definitions": plain(plan.suite.definition()),
        "ranges": plain(plan.measures.ranges),
    }


def _elsewhere(suite: str | type[Suite], *more: Any) -> dict[str, object] | None:
    """As a process with another hash seed sees it. None for a class that cannot go there."""
    import cloudpickle

    # A test module cannot be imported by its name, so its classes travel whole.
    homes = {kind.__module__ for kind in getattr(suite, "__mro__", ())} - {Suite.__module__}
    homes -= sys.stdlib_module_names | cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack, warnings.catch_warnings(action="ignore"):
        for module in filter(None, map(sys.modules.get, homes)):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            order = pickle.dumps(sys.path) + cloudpickle.dumps((suite, *more))
        except (pickle.PicklingError, TypeError):
            return None
    seed = {"PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"}
    command = [sys.executable, "-c", _LIST]
    done = subprocess.run(command, input=order, capture_output=True, env=os.environ | seed)
    return None if done.returncode else dict(json.loads(done.stdout.splitlines()[-1]))


def _check_figures(suite: Suite, card: Scorecard) -> None:
    try:
        metrics = plain(suite.metrics(card))
        for base in (None, card):
            type(suite).sections(card, base, {})
    except Exception as error:
        raise AssertionError(f"its metrics or sections broke with {explain(error)}") from error
    strays = [name for name, value in metrics.items() if type(value) not in (int, float)]
    _require(not strays, f"a metric must be a number, and {some(strays)} is not")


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
