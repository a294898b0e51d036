"""The `benchgate` program: find the command, and turn every way of ending into an exit code."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from ._errors import BadInput, Refused
from ._failures import explain
from ._hooks.catalogue import Lazy
from ._hooks.registry import plugins
from ._secrets import redactor
from .text import printable

BAD_INPUT = 2
REFUSED = 3
INTERRUPTED = 130
# git gives these to a hook. Any git that we or a subject start would take them for its own.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(plugins().commands.listed)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return plugins().command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Without loading any."""
        rows = [
            (name, each.summary if isinstance(each, Lazy) else each.get_short_help_str(200))
            for name, each in plugins().commands.listed.items()
            if isinstance(each, Lazy) or not each.hidden
        ]
        with formatter.section("Commands"):
            formatter.write_dl(sorted(rows))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="benchgate", message="benchgate %(version)s")
def benchgate() -> None:
    """May this replace that? Run a challenger and a baseline on the same cases, and judge them.

    Exit codes: 0 pass, 1 fail, 2 bad input, 3 refused, 4 inconclusive.
    """


def say(message: str) -> None:
    """Print to standard error, which is for all but results."""
    click.echo(printable(message), err=True)


def main() -> NoReturn:
    # A cancelled CI job then unwinds like Ctrl-C, and leaves no subject running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # So does a closed terminal, unless under nohup.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    redactor()
    for name in _HOOK_VARIABLES:
        os.environ.pop(name, None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Records hold no cycles, and collecting among a million of them doubles the time.
    gc.set_threshold(1_000_000)
    code = _exit_code()
    with suppress(BadInput):
        for name, why in plugins().broken.items():
            say(f"benchgate: the plugin {name} is broken, and was left out: {why}")
    # Nor need Python search them all as it ends.
    atexit.register(gc.freeze)
    sys.exit(code)


def _exit_code() -> int:
    try:
        return int(benchgate.main(prog_name="benchgate", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        say(shown.getvalue().rstrip())
    except BadInput as error:
        say(f"benchgate: {error}")
    except Refused as refusal:
        say(f"benchgate: refused: {refusal}")
        return REFUSED
    except (click.Abort, KeyboardInterrupt):
        say("benchgate: interrupted. A gate, or a run with --out, goes on with --resume.")
        return INTERRUPTED
    # SystemExit too: a plugin's `sys.exit(0)` must not read as a pass.
    except BaseException as error:
        if os.environ.get("BENCHGATE_DEBUG"):
            import traceback

            say("".join(traceback.format_exception(error)).rstrip())
        say(f"benchgate: broke with {explain(error)}. BENCHGATE_DEBUG=1 shows where.")
    return BAD_INPUT
