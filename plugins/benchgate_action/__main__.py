"""The steps of `action.yml` after the first. Each option may also be given as `INPUT_NAME`."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import click

from benchgate import Answer, BadInput
from benchgate.text import quoted, some

from ._api import ApiError, Forbidden, Repository
from ._comment import RUNNING, comment_body
from ._credentials import remove_from_git, restart_without, variables_holding
from ._ending import Ending
from ._environment import python_with_benchgate
from ._gate import Gate
from ._history import fetch_history
from ._pull import PullRequest, with_waiver
from ._runner import Event, annotate, ignoring_commands, set_output, set_summary
from ._stamp import Stamp


def _input(name: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}", envvar=f"INPUT_{name.upper()}", default="")


@click.group()
def steps() -> None:
    pass


@steps.command()
@_input("folder")
@_input("directory")
@_input("label")
def prepare(folder: str, directory: str, label: str) -> None:
    """All that needs the token before the gate."""
    token, event = os.environ.pop("INPUT_TOKEN"), Event.read()
    pull = PullRequest(Repository(token), event.number)
    stamp = Stamp(Path(folder).name, event.commit, event.base, time.time(), label.strip())
    try:
        stamp = with_waiver(stamp, event, pull)
    except ApiError as error:
        annotate("warning", f"nothing is waived, since the label cannot be checked. {error}")
    set_output("stamp", stamp.dumps())
    # A job that is killed then leaves no earlier pass standing. A first comment waits for the
    # verdict, since GitHub mails only that one, unless there is a waiver to record.
    with suppress(ApiError):
        if stamp.waived_by or pull.comments(stamp.name):
            pull.publish(stamp, comment_body(stamp, RUNNING))

    if withheld := variables_holding(token):
        annotate("notice", f"subjects do not get {some(withheld)}, which hold the GitHub token.")
    set_output("withheld", " ".join(withheld))
    try:
        remove_from_git(token, Path(directory))
        fetch_history(event, token, Path(directory))
    except BadInput as error:
        _give_up(Path(folder), error)


@steps.command()
@_input("withheld")
def gate(withheld: str) -> None:
    """Go on as `run`, with no token."""
    names = [option.name or "" for option in run.params]
    options = [f"--{name}={os.environ[f'INPUT_{name.upper()}']}" for name in names]
    restart_without(withheld.split(), ["run", *options])


@steps.command()
@_input("folder")
@_input("stamp")
@_input("python")
@_input("gates")
@_input("answers")
def run(folder: str, stamp: str, python: str, gates: str, answers: str) -> None:
    """Gate, and fail unless that is a pass."""
    own = Path(folder).resolve()
    try:
        if answers.lower() not in ("true", "false"):
            raise BadInput(f"`answers` is true or false, not {quoted(answers)}")
        with ignoring_commands():
            found = python_with_benchgate(python, own)
            shows_answers = answers.lower() == "true"
            ending = Gate(found, own, Stamp.loads(stamp), gates.split(), shows_answers).run()
    except BadInput as error:
        _give_up(own, error)
    ending.save(own)
    set_summary(ending.text)
    set_output("verdict", ending.verdict)
    set_output("has-cache", str(any(own.glob("cache/*"))).lower())
    if ending.verdict != Answer.PASS:
        annotate("error", f"{ending.verdict or 'no verdict'}. The job's summary says why.")
        sys.exit(1)


@steps.command()
@_input("folder")
@_input("stamp")
@_input("outcome")
@_input("report")
def comment(folder: str, stamp: str, outcome: str, report: str) -> None:
    """Publish how the gate ended. The token comes on standard input."""
    event, ours = Event.read(), Stamp.loads(stamp)
    pull = PullRequest(Repository(sys.stdin.read()), event.number)
    ending = Ending.load(Path(folder))
    # The runner knows the step's outcome, and a subject can write any file.
    if ending is None or (ending.verdict == Answer.PASS) != (outcome == "success"):
        ending = Ending.without_verdict("The job broke or was stopped. See the log.")
    try:
        if not pull.publish(ours, comment_body(ours, ending.text, report)):
            annotate("notice", "the comment is left to a later run.")
    except Forbidden as error:
        if event.is_from_a_fork:
            annotate("notice", "a fork's token cannot comment. The job's summary has the verdict.")
        else:
            annotate("warning", f"to comment, the job needs `pull-requests: write`. {error}")
    except ApiError as error:
        annotate("warning", f"the comment is out of date. {error}")


def _give_up(folder: Path, error: BadInput) -> NoReturn:
    ending = Ending.without_verdict("The gate could not be set up.", [str(error)])
    ending.save(folder)
    set_summary(ending.text)
    annotate("error", str(error))
    sys.exit(1)


if __name__ == "__main__":
    steps()
