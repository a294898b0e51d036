"""`benchgate plan`."""

import json
from math import ceil, sqrt
from pathlib import Path

import click

import benchgate
from benchgate import BadInput, Refused, blamed_on, cli, units
from benchgate.stats import Z
from benchgate.text import count, percent, points


@click.command("plan")
@click.argument("run", type=cli.PATH)
@click.argument("rerun", type=cli.PATH)
@click.option("--lead", "leads", metavar="5pt", multiple=True, help="A lead that you hope to show.")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
def plan_command(run: Path, rerun: Path, leads: tuple[str, ...], format_name: str) -> int:
    """From two runs of one subject, say what lead these cases can show."""
    from ._power import POWER, cases_for, smallest_lead

    with blamed_on("--lead"):
        wanted = [float(units.margin(lead)) for lead in leads or ("2pt", "5pt", "10pt")]
        if min(wanted) < 1e-4:
            raise BadInput("must be 0.01pt or more")
    if cli.same_file(run, rerun):
        raise BadInput(f"{run}: is given as both runs; run the subject twice")
    one, other = benchgate.load(run), benchgate.load(rerun)
    if one.is_same_run(other):
        raise Refused("both scorecards are of one and the same run. Run the subject twice.")
    found = benchgate.pair(one, other)
    if one.errors or other.errors:
        raise Refused("errors are not noise. Run again with --retry-errors until there are none.")
    if one.subject != other.subject and one.provenance:
        cli.say("benchgate: the two subjects differ, so what they differ in is counted as noise.")
    independent, gained, lost = found.evidence
    flips, distinct = (gained + lost) / independent, len({o.id for o in one.outcomes})
    floor, least = Z * sqrt(flips / independent), smallest_lead(max(round(independent), 1), flips)
    needed = {lead: ceil(cases_for(lead, flips) * distinct / independent - 1e-9) for lead in wanted}
    flipped = len(found.gained) + len(found.lost)
    figures = {
        "cases": found.cases,
        "flipped": flipped,
        "noise_floor_points": floor * 100,
        "smallest_lead_points": None if least is None else least * 100,
        "power": POWER,
        "cases_needed": {f"{lead * 100:g}pt": number for lead, number in needed.items()},
    }
    share, detectable = percent(flipped / found.cases), points(least) if least else "none"
    lines = [
        f"{flipped:,} of {count(found.cases)} flipped between the runs ({share}).",
        f"Noise floor: two runs of this subject are within {points(floor)}, 95% of the time.",
        f"Smallest lead that `beats` shows {POWER:.0%} of the time: {detectable}.",
        *(
            f"A lead of {points(lead)} needs about {count(number)}."
            for lead, number in needed.items()
        ),
        "A real challenger also trades cases with its baseline, and then needs more.",
    ]
    click.echo(json.dumps(figures, indent=2) if format_name == "json" else "\n".join(lines))
    return 0
