"""`benchgate calibrate` and `benchgate watch`. NumPy is imported only when they run."""

import re
import tomllib
from pathlib import Path
from typing import Any

import click

import benchgate
from benchgate import Answer, BadInput, Check, Source, Verdict, blamed_on, cli
from benchgate.text import quoted, some
from benchgate_builtin.runs import files_in

from ._decision import Testability
from ._record import Calibration, Terms, why_no_more_tries
from ._registration import BUNDLED, amended
from ._rule import EXPLORE_INSTEAD
from ._standing import why_exploratory

_OWN_PICTURE = "<animate"


@click.command("calibrate")
@click.argument("registration", type=cli.PATH, required=False)
@click.option("--explore", is_flag=True, help="Run all three stages, and never give a GO.")
@cli.set_option
@cli.timeout_option
@cli.jobs_option
@cli.format_option
@cli.card_option
def calibrate_command(
    registration: Path | None,
    explore: bool,
    settings: dict[str, str],
    timeout: float | None,
    jobs: int,
    format_name: str | None,
    out: Path | None,
) -> int:
    """Say whether the pushable-block tasks can tell two fitters apart.

    GO exits 0, STOP 1, NOT-TESTABLE 3 and PARTIAL 4. With --explore or --set, or a REGISTRATION
    that is not committed, the run is exploratory.
    """
    from ._calibrate import calibrate

    # A final verdict stands until another is saved over it.
    is_final = out is not None and _closes_the_matter(out)
    if out and not is_final:
        cli.expect_card(out, [registration])
    output, source = cli.Output(format_name), Source(registration or BUNDLED)
    root, written = registration.parent if registration else Path(), source.toml
    with blamed_on(registration or "the bundled registration"):
        plan = amended(written)
    with blamed_on("--set"):
        plan = amended({**written, **{key: _typed(value) for key, value in settings.items()}})
    follows = root / plan.follows if plan.follows else None
    cli.check_out(out, [registration, follows, *files_in(plan.fitter, root)])
    asked = "--explore was given" if explore else "--set was given" if settings else None
    history = _history(follows) if follows else ()
    if not asked and (closed := why_no_more_tries(history)):
        refusal = Check.of("calibration", Answer.REFUSED, f"{closed}.", EXPLORE_INSTEAD)
        return output.verdicts([Verdict((refusal,))])
    terms = Terms(plan, asked or why_exploratory(source, plan), explore, history)
    if terms.exploratory and is_final:
        raise BadInput(f"{out}: holds a final verdict, which this would erase; choose another file")
    with cli.progress("fits") as advance:
        card = calibrate(terms, root, timeout, jobs, advance)
    if out:
        benchgate.save(card, out)
    return output.verdicts([benchgate.judge(card)])


def _typed(value: str) -> Any:
    """A value as TOML would read it, or else the text itself."""
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return value


def _history(path: Path) -> tuple[Testability, ...]:
    with blamed_on(path):
        # Whatever became of a later run, this one took place.
        card = benchgate.loads(Source(path).text)
        try:
            return Calibration.of(card).history
        except benchgate.Refused as refusal:
            raise BadInput(f"has no verdict to follow: {refusal}") from None


def _closes_the_matter(path: Path) -> bool:
    try:
        return path.is_file() and bool(why_no_more_tries(_history(path)))
    except BadInput:
        return False


@click.command("watch")
@click.argument("file", type=cli.PATH)
@click.argument("case")
@cli.out_option
def watch_command(file: Path, case: str, out: Path | None) -> int:
    """Draw a fitted rollout beside its goal, as an animated SVG.

    FILE is a scorecard of pushblock or of calibrate, and CASE an id in it, such as room/0/03.
    """
    from ._svg import animate
    from ._world import World

    cli.check_out(out, [file])
    cli.check_kind(out, "a picture", lambda source: _OWN_PICTURE in source.text)
    card = benchgate.load(file)
    fits = {outcome.id: outcome for outcome in card.outcomes if "actions" in outcome.values}
    with blamed_on(file):
        if case not in fits:
            raise BadInput(f"has no fit {quoted(case)}; it has {some(list(fits)) or 'none'}")
        values: Any = fits[case].values
        episodes = [str(values.get(key)) for key in ("actions", "goal")]
        if not all(re.fullmatch("[0-5]{64}", episode) for episode in episodes):
            raise BadInput(f"{quoted(case)} is not a fit of the pushable-block world")
        world = World(values.get("layout"), values.get("variant"), True, values.get("blocks"))
    fitted, goal = ([int(action) for action in episode] for episode in episodes)
    picture = animate(world, fitted, goal, f"{card.subject} on {case}: {fits[case].detail}")
    if out:
        benchgate.write_text(out, picture)
    else:
        click.echo(picture, nl=False)
    return 0
