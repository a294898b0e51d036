"""Options and output that the core's commands share with plugins' commands."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from ._errors import BadInput
from ._files import Source, write_text
from ._hooks import Writer
from ._judge import describe
from ._registry import plugins
from ._scorecard import Scorecard
from ._sources import files_in as files_in
from ._sources import files_matching as files_matching
from ._store import dumps, save
from ._verdict import Answer, Verdict
from .text import printable, quoted

PATH = click.Path(path_type=Path, readable=False)


def _pairs(_: click.Context, option: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise BadInput(f"{option.opts[0]} takes {option.metavar}, not {quoted(pair)}")
        if settings.setdefault(key.strip(), value) != value:
            raise BadInput(f"{option.opts[0]} gives {key} two values")
    return settings


set_option = click.option(
    "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=_pairs, help="A setting."
)
waive_option = click.option(
    "--waive",
    "waivers",
    metavar="ID=REASON",
    multiple=True,
    callback=_pairs,
    help="Accept one case or row.",
)
format_option = click.option(
    "--format", "format_name", metavar="NAME", help="text, json, or another writer's name."
)
timeout_option = click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="For each case. Default: 60, or 600 for agents.",
)
jobs_option = click.option("--jobs", default=1, metavar="N", help="Cases at a time. Default: 1.")
executor_option = click.option("--executor", metavar="NAME", help="inline, process or dask.")
resume_option = click.option("--resume", is_flag=True, help="Run only what an earlier run lacks.")
retry_option = click.option(
    "--retry-errors", is_flag=True, help="Resume, and run its errors again."
)
out_option = click.option("--out", type=PATH, metavar="FILE", help="Write the result to this file.")


def _not_a_report(_: click.Context, __: click.Parameter, out: Path | None) -> Path | None:
    if out and out.suffix in (".html", ".md", ".xml"):
        raise BadInput(
            f"{out}: --out is the scorecard here, which is JSON; `show` and `judge` make reports"
        )
    return out


card_option = click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    callback=_not_a_report,
    help="Write the scorecard to this file.",
)


def say(message: str) -> None:
    """Print to standard error, which is for all but results."""
    click.echo(printable(message), err=True)


def same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False


def check_out(out: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, a file that could not be written or that is one of the inputs."""
    if out is None:
        return
    # A subject, a plugin or a configuration, whether or not this command can tell.
    if out.is_file() and out.suffix in (".py", ".toml"):
        raise BadInput(f"{out}: is the project's own, and would be overwritten; choose another")
    for path in filter(None, inputs) if out.is_file() else ():
        if same_file(out, path) or (path.resolve() in out.resolve().parents and not _is_ours(out)):
            raise BadInput(f"{out}: is among the inputs, and would be overwritten; choose another")
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if nearest.is_dir() == (nearest is out) or not os.access(nearest, os.W_OK):
        raise BadInput(f"{out}: cannot be written; give the path of a file in a writable folder")


def _is_ours(file: Path) -> bool:
    """A scorecard or a verdict, as an earlier run may have left in a folder of inputs."""
    return bool(Source(file).keys & {"outcomes", "checks"})


class Output:
    """Where a result goes, and in what form. With a file, the text form is printed as well."""

    def __init__(self, format_name: str | None = None, out: Path | None = None) -> None:
        writers = plugins().writers
        by_suffix = (name for name, kind in writers.items() if out and out.suffix in kind.suffixes)
        self._chosen = writers.named(format_name or next(by_suffix, "text"))
        self._shown = writers.named("text") if out else self._chosen
        self._out = out

    def write(self, draw: Callable[[Writer], str]) -> None:
        if self._out:
            write_text(self._out, draw(self._chosen()))
        click.echo(draw(self._shown(sys.stdout.isatty())), nl=False)

    def verdicts(self, verdicts: Sequence[Verdict]) -> int:
        """Write the verdicts, and return the exit code of the worst."""
        self.write(lambda writer: writer.verdicts(verdicts))
        for kind in plugins().writers.values():
            if path := os.environ.get(kind.appends_to or ""):
                _append(Path(path), kind().verdicts(verdicts))
        return Answer.worst(verdict.verdict for verdict in verdicts).exit_code


def _append(path: Path, text: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{text}")
    except OSError as error:
        say(f"benchgate: {path}: the summary cannot be written: {error.strerror}")


def hand_over(card: Scorecard, out: Path | None, *, is_saved: bool = False) -> None:
    """The scorecard to its file or else to standard output, and a summary to the other stream."""
    brief = describe(card)[: 2 if "flaky" in card.metrics else 1]
    if out is None:
        click.echo(dumps(card), nl=False)
        click.echo(plugins().writers.named("text")().scorecard(card, brief), nl=False, err=True)
        return
    if not is_saved:
        save(card, out)
    Output().write(lambda writer: writer.scorecard(card, brief))


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None] | None]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task, due = bar.add_task(printable(title), total=None), 0.0

        def advance(done: int, total: int) -> None:
            nonlocal due
            # An update costs more than a quick case does.
            if (now := time.monotonic()) >= due or done == total:
                bar.update(task, completed=done, total=total)
                due = now + 0.05

        yield advance
