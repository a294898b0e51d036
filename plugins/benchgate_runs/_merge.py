"""`benchgate merge`."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import click
from attrs import evolve

import benchgate
from benchgate import Refused, Scorecard, Status, cli
from benchgate.text import some


@click.command("merge")
@click.argument("shards", metavar="SHARD...", type=cli.PATH, nargs=-1, required=True)
@cli.card_option
def merge_command(shards: tuple[Path, ...], out: Path | None) -> int:
    """Join the scorecards of `run --shard` into that of the whole run."""
    cli.check_out(out, shards)
    cli.hand_over(_merged([(path, benchgate.load(path)) for path in shards]), out)
    return 0


def _merged(shards: list[tuple[Path, Scorecard]]) -> Scorecard:
    first_path, first = shards[0]
    _, total = _place(*shards[0])
    found: dict[int, tuple[Path, Scorecard]] = {}
    for path, card in shards:
        index, _ = _place(path, card)
        ours, theirs = _identity(path, card), _identity(first_path, first)
        if differing := [part for part in {**ours, **theirs} if ours.get(part) != theirs.get(part)]:
            raise Refused(f"{path} is of another run than {first_path}: see its {some(differing)}.")
        if index in found:
            raise Refused(f"shard {index}/{total} is given twice: {found[index][0]} and {path}.")
        if any(o.status is Status.PENDING for o in _own(card, index, total)):
            raise Refused(f"{path} did not finish. Run that shard again, with --resume.")
        found[index] = path, card
    if missing := [f"{index}/{total}" for index in range(1, total + 1) if index not in found]:
        raise Refused(f"shard {some(missing, 10)} is missing. Give every shard.")
    outcomes = [o for index, (_, card) in found.items() for o in _own(card, index, total)]
    of_one_shard = ("shard", "seconds", "reused")
    origin = {key: value for key, value in first.provenance.items() if key not in of_one_shard}
    suite = None
    # Only for its metrics, which a suite that needs settings must go without.
    with suppress(KeyError, TypeError):
        suite = benchgate.plugins().suites[first.suite]()
    return benchgate.with_metrics(
        evolve(first, outcomes=outcomes, provenance=origin | {"shards": total}), suite
    )


def _own(card: Scorecard, index: int, total: int) -> tuple[benchgate.Outcome, ...]:
    return card.outcomes[index - 1 :: total]


def _place(path: Path, card: Scorecard) -> tuple[int, int]:
    match card.provenance.get("shard"):
        case [int(index), int(total)] if 1 <= index <= total < 10**6:
            return index, total
    raise Refused(f"{path} is not a shard. Give the scorecards of `run --shard I/N`.")


def _identity(path: Path, card: Scorecard) -> Mapping[str, object]:
    fingerprint = card.provenance.get("fingerprint")
    parts = fingerprint if isinstance(fingerprint, dict) else {}
    return {
        "number of shards": _place(path, card)[1],
        "cases": (parts.get("cases"), [(o.id, o.repeat, o.digest) for o in card.outcomes]),
        "settings": (parts.get("settings"), card.suite, card.definition, card.rules, card.guards),
        "subject": (parts.get("subject"), card.subject),
        "commit": card.provenance.get("commit"),
        "repository's code": parts.get("repository's code"),
    }
