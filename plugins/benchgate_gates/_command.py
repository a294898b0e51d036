"""`benchgate gate`."""

from pathlib import Path

import click

from benchgate import BadInput, Verdict, cli
from benchgate.text import unknown

from ._config import read_config
from ._match import Match


@click.command("gate")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--config", type=cli.PATH, metavar="FILE", help="In place of the nearest one.")
@cli.format_option
@cli.out_option
def gate_command(
    names: tuple[str, ...], config: Path | None, format_name: str | None, out: Path | None
) -> int:
    """Run both sides of the configured gates, and judge them.

    Gates are in benchgate.toml, or under [tool.benchgate] in pyproject.toml. Their scorecards are
    kept in .benchgate/NAME/ beside that file.
    """
    found, output = read_config(config), cli.Output(format_name, out)
    for name in names:
        if name not in found.gates:
            raise BadInput(f"{found.path}: {unknown('gate', name, found.gates)}")
    # A mistake in the last gate must not wait for the first one's run.
    matches = [Match(found, name) for name in dict.fromkeys(names or found.gates)]
    cli.check_out(out, [found.path, *(path for match in matches for path in match.inputs)])
    verdicts: list[Verdict] = []
    try:
        verdicts.extend(match.play() for match in matches)
    except BadInput:
        # Not to the output, where some of the gates could be taken for all.
        for verdict in verdicts:
            cli.say(f"benchgate: gate {verdict.gate} had finished: {verdict.verdict}")
        raise
    return output.verdicts(verdicts)
