"""`benchgate run`."""

import re
from pathlib import Path

import click

from benchgate import Answer, BadInput, Shard, cli, journal_path, save_answers
from benchgate._hooks.runner import RunRequest
from benchgate_builtin.runs import files_in


def _shard(_: click.Context, __: click.Parameter, given: str | None) -> Shard | None:
    if given is None:
        return None
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", given)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f"--shard takes I/N, with I from 1 to N, not {given}")
    return Shard(int(found[1]), int(found[2]))


@click.command("run")
@click.argument("suite")
@click.option(
    "--subject",
    metavar="SPEC",
    required=True,
    help="module:name, file.py:name, a built-in's name, or cmd:, worker:, file: or openai:...",
)
@click.option("--cases", type=cli.PATH, help="Your cases, in place of the suite's own.")
@cli.set_option
@cli.timeout_option
@click.option("--jobs", type=int, metavar="N", help="The most cases at a time.")
@click.option("--meter", is_flag=True, help="Count and limit the subject's own calls to models.")
@click.option("--batch", type=int, metavar="N", help="Give a Python subject lists of N inputs.")
@click.option("--repeats", default=1, metavar="K", help="Run each case K times.")
@click.option(
    "--shard", metavar="I/N", callback=_shard, help="Run the I-th of N parts, for `merge`."
)
@click.option(
    "--depends",
    metavar="PATTERN",
    multiple=True,
    help="Files, or a $VARIABLE, that must not change before --resume or `merge`.",
)
@click.option("--keep-answers", "answers", type=cli.PATH, metavar="FILE", help="Keep them here.")
@click.option("--no-answers", is_flag=True, help="Keep none, even if the suite would.")
@cli.executor_option
@cli.resume_option
@cli.retry_option
@cli.card_option
def run_command(
    suite: str,
    subject: str,
    cases: Path | None,
    settings: dict[str, str],
    timeout: float | None,
    jobs: int | None,
    meter: bool,
    batch: int | None,
    repeats: int,
    shard: Shard | None,
    depends: tuple[str, ...],
    answers: Path | None,
    no_answers: bool,
    executor: str | None,
    resume: bool,
    retry_errors: bool,
    out: Path | None,
) -> int:
    """Score a subject on a suite, and write its scorecard.

    Without --out, the scorecard goes to standard output, and the run cannot be resumed.
    """
    from benchgate_builtin.runs.request import CommandOptions, fulfil

    if answers and no_answers:
        raise BadInput("give --keep-answers or --no-answers, not both")
    # A pipe or a device takes the scorecard, and can have no journal beside it.
    is_kept = out is not None and (out.is_file() or not out.exists())
    if not is_kept:
        cli.check_out(out, [cases, *files_in(subject)])
    keep_answers = None
    if answers or no_answers or not is_kept:
        keep_answers = answers is not None
    request = RunRequest(
        suite,
        subject,
        cases,
        settings,
        timeout,
        repeats,
        jobs,
        executor,
        keep_answers,
        batch,
        out=out if is_kept else None,
        resume=resume,
        meter=meter,
    )
    options = CommandOptions(shard, depends, answers, retry_errors, shows_progress=True)
    card = fulfil(request, options)
    if answers and not is_kept:
        save_answers(card, answers)
    cli.hand_over(card, out, is_saved=is_kept)
    # Among more shards than cases, some have nothing to do.
    if card.scored or (shard and shard.number > card.cases):
        return 0
    is_spared = out is not None and journal_path(out).exists()
    spared = f" {out} was left as it was, and is out of date." if is_spared else ""
    cli.say(f"benchgate: no case was scored. Fix what is shown above, and run again.{spared}")
    return Answer.REFUSED.exit_code
