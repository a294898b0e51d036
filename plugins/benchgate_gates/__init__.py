"""Gates: both sides of a comparison, and its rules, kept in the project's configuration."""

import click

from benchgate import hookimpl

from ._command import gate_command
from ._config import Config, Gate, config_option, read_config
from ._policy import Terms, policy_option, terms

__all__ = [
    "Config",
    "Gate",
    "Terms",
    "config_option",
    "policy_option",
    "read_config",
    "terms",
]


@hookimpl
def benchgate_commands() -> list[click.Command]:
    return [gate_command]
