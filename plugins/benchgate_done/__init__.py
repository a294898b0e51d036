"""Hold "done" to a checklist, and to a reason for every changed test. See `checks` for the API."""

import click

from benchgate import Rule, hookimpl


@hookimpl
def benchgate_rules() -> list[type[Rule]]:
    from ._rules import Accounted, AllMet

    return [Accounted, AllMet]


@hookimpl
def benchgate_commands() -> list[click.Command]:
    from ._command import done_command

    return [done_command]
