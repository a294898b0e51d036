"""Gates: both sides of a comparison, and its rules, kept in the project's configuration."""

import click

from benchgate import hookimpl

from ._command import gate_command
from ._config import Config, Gate, read_config

__all__ = ["Config", "Gate", "read_config"]


@hookimpl
def benchgate_commands() -> list[click.Command]:
    return [gate_command]
