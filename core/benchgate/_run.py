"""`benchgate.run`. The core runs nothing itself, so this hands the request to a plugin."""

from collections.abc import Callable, Mapping
from typing import Any

from ._files import StrPath
from ._hooks.registry import plugins
from ._hooks.runner import RunRequest
from ._hooks.suite import Suite
from ._records.scorecard import Scorecard


def run(
    suite: str | type[Suite],
    subject: str | Callable[..., Any],
    cases: StrPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    repeats: int = 1,
    jobs: int | None = None,
    executor: str | None = None,
    keep_answers: bool | None = None,
    batch: int | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    cache: bool = False,
    meter: bool = False,
    max_cost: float | None = None,
    prices: Mapping[str, Any] | None = None,
) -> Scorecard:
    """Score `subject`, a callable or a spec, on a suite's cases.

    With a `batch`, it takes a list of up to so many inputs, and returns a list of answers.
    With `out`, the scorecard is saved there, and each result is journalled as it comes, so that
    `resume` can finish a run that was cut short. `meter` counts and limits the model calls that a
    spec's own code makes, and `cache` replays calls to models, as in a gate.
    Once new calls have cost `max_cost`, by `prices` or else by the project's `[prices]`, the run
    stops, and the rest of its cases are pending.

    Raises `BadInput` for a mistake in the arguments or the cases, and if the subject cannot start.
    """
    request = RunRequest(**locals())
    card: Scorecard = plugins().ask_the_runner("benchgate_run", request)
    return card
