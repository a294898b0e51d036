"""What is wrong with a gate whatever its subjects answer, found before any call is paid for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from attrs import evolve

from benchgate import (
    BadInput,
    Job,
    Policy,
    Refused,
    Scorecard,
    Spec,
    Status,
    Verdict,
    kind_of_subject,
)
from benchgate.text import column_key, unknown
from benchgate_builtin.project import Config, texts_in
from benchgate_builtin.runs import Plan, Run
from benchgate_builtin.subjects import Model


def require_columns(plan: Plan, by: Sequence[str], policy: Policy) -> None:
    if not by and any(rule.name == "slice-drop" for rule in policy.rules):
        raise BadInput("slice-drop needs a column to slice by; give the gate a `by`")
    known = {"group"} if any(case.group for case in plan.cases) else set()
    known.update(name for case in plan.cases if by for name in (*case.tags, *case.values))
    for column in by:
        if column_key(column) not in map(column_key, known):
            raise BadInput(f"by: {unknown('column', column, known)}")


def require_comparable(run: Run, base: Scorecard, judge: Callable[..., Verdict]) -> None:
    """Judge a stored baseline against the run as it would be, were its answers the baseline's."""
    theirs = {(outcome.id, outcome.repeat): outcome for outcome in base.outcomes}
    planned = run.so_far()
    outcomes = []
    for ours in planned.outcomes:
        like = theirs.get((ours.id, ours.repeat)) or evolve(ours, status=Status.ERROR)
        outcomes.append(evolve(like, digest=ours.digest, group=ours.group, tags=ours.tags))
    with suppress(BadInput):
        for check in judge(evolve(planned, outcomes=outcomes), base).checks:
            if check.rule == "comparable":
                raise Refused(f"{check.reason} Nothing was run.")
    if base.pending:
        raise Refused(f"the baseline never ran {base.pending:,} of its cases. Finish that run.")


def require_known_endpoint(job: Job, policy: Config, ref: str) -> None:
    """Or a change could have any secret of CI's sent to a server of its own."""
    if not issubclass(job.kind, Model) or not isinstance(job.subject, Spec):
        return
    endpoint = job.kind.endpoint(job.subject)
    if endpoint[1:] in {(None, None), *_pairs_in(policy)}:
        return
    address, key = endpoint.address or "the usual address", endpoint.key_variable
    raise Refused(
        f"the challenger would reach {address} with {f'${key}' if key else 'no key'}, and no "
        f"subject or judge at {ref} has that pair. Merge a gate that names it first."
    )


def _pairs_in(config: Config) -> Iterator[tuple[str | None, str | None]]:
    for gate in config.gates.values():
        for text in texts_in([gate.challenger, gate.baseline, gate.run]):
            with suppress(BadInput):
                if found := kind_of_subject(text):
                    kind, target = found
                    if issubclass(kind, Model):
                        endpoint = kind.endpoint(Spec(target, config.path.parent, 1))
                        yield endpoint.address, endpoint.key_variable
