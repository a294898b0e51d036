"""Commands for long runs: `plan` before one, and `merge` after its shards."""

import click

from benchgate import hookimpl

from ._merge import merge_command
from ._plan import plan_command


@hookimpl
def benchgate_commands() -> list[click.Command]:
    return [merge_command, plan_command]
