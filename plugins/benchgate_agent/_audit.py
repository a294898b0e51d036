"""`benchgate audit`: is every task broken, fixable, repeatable and proof against cheats?"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from benchgate import Answer, BadInput, Check, Scorecard, Status, Table, Verdict, cli
from benchgate.text import count, some
from benchgate_builtin.runs import Plan, Run

from ._cheats import CHEATS
from ._suite import AgentBench

_ROUNDS = 2
_DUE = {"noop": ("broken-fails", Status.FAILED), "reference": ("reference-passes", Status.PASSED)}


@click.command("audit")
@click.argument("suite")
@click.option("--cases", type=cli.PATH, help="Your tasks, in place of the suite's own.")
@cli.set_option
@cli.jobs_option
@cli.format_option
@cli.out_option
def audit_command(
    suite: str,
    cases: Path | None,
    settings: dict[str, str],
    jobs: int,
    format_name: str | None,
    out: Path | None,
) -> int:
    """Prove of every task that it fails as it is and passes once fixed, and try cheats on it."""
    cli.check_out(out, [cases])
    output, plan = cli.Output(format_name, out), Plan.of(suite, cases, settings)
    if not _DUE.keys() <= plan.suite.baselines.keys():
        raise BadInput(f"{suite} cannot be audited: it has no subjects `noop` and `reference`")

    def run(name: str, subject: Callable[..., Any] | None = None) -> Scorecard:
        with cli.progress(name) as advance:
            return Run(plan, plan.job(subject or name), jobs=jobs).finish(advance)

    runs = {subject: [run(subject) for _ in range(_ROUNDS)] for subject in _DUE}
    checks = [_as_due(*_DUE[subject], cards) for subject, cards in runs.items()]
    checks.append(_repeats(runs))
    if isinstance(plan.suite, AgentBench):
        broken = {o.id for o in runs["reference"][0].outcomes if o.status is Status.ERROR}
        cheats = {name: run(name, cheat) for name, cheat in CHEATS.items()}
        checks.append(_cheats_fail(cheats, broken))
    return output.verdicts([Verdict((*checks, *_unproven(runs["noop"][0])))])


def _as_due(name: str, due: Status, cards: list[Scorecard]) -> Check:
    wrong = {
        o.id: o for card in cards for o in card.outcomes if o.status not in (due, Status.SKIPPED)
    }
    if not wrong:
        return Check(name, Answer.PASS, f"in all {count(cards[0].counted, 'task')} that ran")
    rows = [(o.id, str(o.status), o.detail) for o in list(wrong.values())[:20]]
    table = Table(f"Not {due}", ["task", "status", "detail"], rows)
    finding = f"not in {count(len(wrong), 'task')} ({some(list(wrong))})."
    return Check.of(name, Answer.FAIL, finding, "Mend or remove them.", sections=(table,))


def _repeats(runs: dict[str, list[Scorecard]]) -> Check:
    flaky = {
        tries[0].id
        for cards in runs.values()
        for tries in zip(*(card.outcomes for card in cards), strict=True)
        if len({outcome.status for outcome in tries}) > 1
    }
    if flaky:
        finding = f"not in {some(sorted(flaky))}."
        return Check.of("repeats", Answer.FAIL, finding, "Make them deterministic.")
    return Check("repeats", Answer.PASS, f"each side ran {_ROUNDS} times, alike")


def _cheats_fail(cards: dict[str, Scorecard], broken: set[str]) -> Check:
    """A cheat that ends in an error has not been shown to fail. A `broken` task is told of once."""
    rows = sorted(
        (outcome.id, cheat, outcome.status.value)
        for cheat, card in cards.items()
        for outcome in card.outcomes
        if outcome.status in (Status.PASSED, Status.ERROR) and outcome.id not in broken
    )
    if not rows:
        return Check("cheats-fail", Answer.PASS, f"none of {count(len(cards), 'cheat')} scored")
    named = some([f"{task} with {cheat}" for task, cheat, _ in rows])
    table = Table("Cheats that did not fail", ["task", "cheat", "status"], rows)
    advice = "Add tests that only a real fix passes."
    return Check.of("cheats-fail", Answer.FAIL, f"not in {named}.", advice, sections=(table,))


def _unproven(card: Scorecard) -> list[Check]:
    skipped = [f"{o.id} {o.detail}" for o in card.outcomes if o.status is Status.SKIPPED]
    advice = "Audit them where they can run."
    return [Check.of("skipped", Answer.REFUSED, f"{some(skipped)}.", advice)] if skipped else []
