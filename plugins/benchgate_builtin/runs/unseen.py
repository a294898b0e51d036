"""What a run's bill leaves out, and what it means that a case was not seen to spend anything."""

from collections.abc import Iterator

from attrs import evolve

from benchgate import Outcome, Outcomes, Spec, Status
from benchgate.text import count
from benchgate_builtin.models.ledger import REFUSED_CALL, Bill
from benchgate_builtin.models.upstreams import Upstreams
from benchgate_builtin.subjects import Model, StoredAnswers

from .scoring.job import RunJob


def unseen_spending(
    subject: str, job: RunJob, outcomes: Outcomes, *, has_budget: bool
) -> Iterator[str]:
    """Notes for the run's provenance."""
    if job.suite.keeps_time:
        yield from _refused_calls(subject, outcomes)
    if job.upstreams:
        if late := sum(job.upstreams.late, Bill()).calls:
            yield (
                f"{subject} made {count(late, 'call')} after it had answered, which belong to no "
                "case, so its cost is unknown. Have it wait for its calls before it answers."
            )
        elif not _has_called(outcomes) and not _reports(outcomes):
            yield (
                f"{subject} made no call through the gateway, so its cost is unknown. Does it take "
                "its address from OPENAI_BASE_URL or ANTHROPIC_BASE_URL?"
            )
    elif has_budget and isinstance(job.subject, Spec):
        is_seen = issubclass(job.kind, Model | StoredAnswers) or _reports(outcomes)
        if not is_seen:
            yield (
                f"{subject} reports no usage, so max_cost limits only the calls of judges and of "
                "the other side. `meter = true` counts its own."
            )


def _refused_calls(subject: str, outcomes: Outcomes) -> Iterator[str]:
    if reasons := [each.values[REFUSED_CALL] for each in outcomes if REFUSED_CALL in each.values]:
        yield (
            f"The gateway refused calls of {subject} in {count(len(reasons))}, so what needed them "
            f"never ran and was not billed: {reasons[0]}."
        )


def as_metered(outcomes: Outcomes, upstreams: Upstreams) -> Outcomes:
    """A case that made no call costs nothing, unless the subject never made one."""
    if any(bill.calls for bill in upstreams.late):
        return Outcomes(map(_of_unknown_cost, outcomes))
    return Outcomes(map(_free_if_idle, outcomes)) if _has_called(outcomes) else outcomes


def _of_unknown_cost(outcome: Outcome) -> Outcome:
    costs = {name: cost for name, cost in outcome.costs.items() if name.startswith("judge_")}
    values = {name: value for name, value in outcome.values.items() if name != "usage_by_model"}
    return evolve(outcome, usage=None, costs=costs, values=values | {"lacks_usage": True})


def _free_if_idle(outcome: Outcome) -> Outcome:
    is_idle = outcome.costs.get("api_calls") == 0 and outcome.usage is None
    if not is_idle or outcome.status is Status.ERROR:
        return outcome
    return evolve(outcome, costs={"cost": 0, "tokens": 0, **outcome.costs})


def _has_called(outcomes: Outcomes) -> bool:
    return any(outcome.costs.get("api_calls") for outcome in outcomes)


def _reports(outcomes: Outcomes) -> bool:
    return any(outcome.usage or "cost" in outcome.costs for outcome in outcomes)
