"""Gates: both sides of a comparison, and its rules, kept in the project's configuration."""

import click

from benchgate import hookimpl

from ._command import gate_command


@hookimpl
def benchgate_commands() -> list[click.Command]:
    return [gate_command]
