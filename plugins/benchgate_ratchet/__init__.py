"""The ratchet: measured rows, verdicts against a rival, and no sliding back from main."""

import click

from benchgate import Reader, Rule, hookimpl


@hookimpl
def benchgate_rules() -> list[type[Rule]]:
    from ._rule import Ratchet

    return [Ratchet]


@hookimpl
def benchgate_readers() -> list[type[Reader]]:
    from ._timings import Hyperfine, PytestBenchmark

    return [PytestBenchmark, Hyperfine]


@hookimpl
def benchgate_commands() -> list[click.Command]:
    from ._command import measure_command

    return [measure_command]
