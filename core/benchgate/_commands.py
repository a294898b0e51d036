"""The core's commands. Each returns its exit code."""

import inspect
import re
from contextlib import nullcontext
from pathlib import Path

import click
from attrs import evolve

from . import cli
from ._errors import BadInput
from ._files import Source
from ._hooks import hookimpl
from ._journal import journal_path
from ._judge import describe, judge, settings_read
from ._plan import Plan
from ._registry import plugins
from ._runner import Run
from ._scorecard import Scorecard
from ._store import read
from ._verdict import Answer
from .text import printable


@hookimpl
def benchgate_commands() -> list[click.Command]:
    return [run_command, judge_command, show_command, list_command, schema_command]


def _shard(_: click.Context, __: click.Parameter, given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", given)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f"--shard takes I/N, with I from 1 to N, not {given}")
    return int(found[1]), int(found[2])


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
@cli.jobs_option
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
    jobs: int,
    repeats: int,
    shard: tuple[int, int] | None,
    depends: tuple[str, ...],
    executor: str | None,
    resume: bool,
    retry_errors: bool,
    out: Path | None,
) -> int:
    """Score a subject on a suite, and write its scorecard.

    Without --out, the scorecard goes to standard output, and the run cannot be resumed.
    """
    cli.expect_card(out, [cases, *cli.files_in(subject)])
    is_kept = out is not None and (out.is_file() or not out.exists())
    if (resume or retry_errors) and not is_kept:
        raise BadInput("to resume a run, give the same --out file")
    plan = Plan.of(suite, cases, settings, repeats=repeats)
    job = evolve(plan.job(subject, timeout), depends=depends)
    run = Run(plan, job, jobs=jobs, executor=executor, shard=shard)
    kept = (
        run.kept_in(out, resume=resume, retry_errors=retry_errors, spare=True)
        if out and is_kept
        else nullcontext()
    )
    with kept:
        cli.start_over_if_finished([run])
        with cli.progress(run.subject) as advance:
            card = run.finish(advance)
    cli.hand_over(card, out, is_saved=is_kept)
    # Among more shards than cases, some have nothing to do.
    if card.passed + card.failed or (shard and shard[0] > card.cases):
        return 0
    is_spared = out is not None and journal_path(out).exists()
    spared = f" {out} was left as it was, and is out of date." if is_spared else ""
    cli.say(f"benchgate: no case was scored. Fix what is shown above, and run again.{spared}")
    return Answer.REFUSED.exit_code


@click.command("judge")
@click.argument("new", type=cli.PATH)
@click.argument("base", type=cli.PATH, required=False)
@click.option(
    "--rule", "rules", metavar="NAME[=VALUE]", multiple=True, help="A rule, or a guard's budget."
)
@cli.set_option
@click.option("--counts-only", is_flag=True, help="Do not ask whether the result could be chance.")
@cli.waive_option
@cli.format_option
@cli.out_option
def judge_command(
    new: Path,
    base: Path | None,
    rules: tuple[str, ...],
    settings: dict[str, str],
    counts_only: bool,
    waivers: dict[str, str],
    format_name: str | None,
    out: Path | None,
) -> int:
    """Say whether NEW may replace BASE.

    Each is a scorecard, a table with the columns `id` and `passed`, or another tool's results.
    """
    sources = [Source.named(path) for path in (new, base) if path]
    files = [source.path for source in sources]
    cli.check_out(out, files)
    output = cli.Output(format_name, out)
    with cli.replacing_report(out):
        cards, settings = _loaded([new, base] if base else [new], settings, rules or None)
        # One file may hold two systems, as promptfoo's can.
        are_two = (
            sources[0].choices != sources[-1].choices and cards[0].subject != cards[-1].subject
        )
        if base and cli.same_file(*files) and not are_two:
            raise BadInput(f"{new}: is given as both sides; BASE must be the baseline's own run")
        verdict = judge(
            *cards, rules=rules or None, settings=settings, counts_only=counts_only, waivers=waivers
        )
    return output.verdicts([verdict])


def _loaded(
    paths: list[Path], settings: dict[str, str], rules: tuple[str, ...] | None
) -> tuple[list[Scorecard], dict[str, str]]:
    """The cards, and the settings for the rules: all but those that only the readers declare."""
    cards, choices = zip(*(read(path, settings) for path in paths), strict=True)
    for_readers = {key for declared in choices for key in declared} & settings.keys()
    if for_readers:
        for_readers -= settings_read(list(cards), rules)
    return list(cards), {key: value for key, value in settings.items() if key not in for_readers}


@click.command("show")
@click.argument("file", type=cli.PATH)
@cli.set_option
@cli.format_option
@cli.out_option
def show_command(
    file: Path, settings: dict[str, str], format_name: str | None, out: Path | None
) -> int:
    """Show a scorecard, with its suite's figures."""
    cli.check_out(out, [Source.named(file).path])
    output = cli.Output(format_name, out, of_a_card=True)
    [card], settings = _loaded([file], settings, None)
    sections = describe(card, settings)
    output.write(lambda writer: writer.scorecard(card, sections))
    return 0


@click.command("list")
def list_command() -> int:
    """List the suites, subjects, rules and formats that are installed."""
    found, page = plugins(), click.HelpFormatter()
    for kind in ("suites", "subjects", "rules", "readers", "writers", "executors"):
        with page.section(kind.capitalize()):
            page.write_dl([(name, _about(thing)) for name, thing in getattr(found, kind).items()])
    click.echo(printable(page.getvalue()), nl=False)
    return 0


def _about(thing: type) -> str:
    summary = inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]
    baselines = ", ".join(getattr(thing, "baselines", ()))
    return f"{summary} Built-in subjects: {baselines}.".lstrip() if baselines else summary


@click.command("schema")
def schema_command() -> int:
    """Print the JSON Schema of a scorecard."""
    click.echo(Path(__file__).with_name("scorecard.schema.json").read_text("utf-8"), nl=False)
    return 0
