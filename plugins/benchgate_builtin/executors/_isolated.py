"""`--executor process`: subjects and scorers in children that may hang or die without harm."""

from collections.abc import Generator, Sequence
from contextlib import closing

from attrs import evolve

from benchgate import BadInput, Case, Executor, Job, Result, Status, SubjectError, cli
from benchgate_builtin.process import GRACE
from benchgate_builtin.runs.scoring.batches import FAILED_BATCH, failure_of
from benchgate_builtin.runs.scoring.job import RunJob
from benchgate_builtin.subjects import External, StoredAnswers

from ._hosts import Host, Hosts
from ._inline import in_this_process
from ._interleaved import several_at_once
from ._messages import ScorersTurn
from ._queue import CaseQueue, Chunk, Results
from ._scorers import scored_apart
from ._shipping import CannotShip
from ._threads import in_threads


class Isolated(Executor):
    """In child processes, replaced if they die or hang. The default for any spec."""

    name = "process"

    def run(self, job: Job, cases: Sequence[Case]) -> Results:
        assert isinstance(job, RunJob)
        queue = CaseQueue(self, cases, job.batch)
        return queue.following(_results(job, queue))


def _results(job: RunJob, queue: CaseQueue) -> Results:
    try:
        if _is_asked_from_here(job):
            yield from scored_apart(job, queue)
        else:
            yield from _in_hosts(Hosts(job, queue.cases), queue)
    except CannotShip:
        if job.can_batch or job.upstreams:
            raise
        # As with a suite that is defined within a function. None of the subject's code runs here.
        yield from in_this_process(job, queue)


def _is_asked_from_here(job: RunJob) -> bool:
    """If none of its code runs in Python with the scorer's, all its calls share our limiter."""
    only_judges_are_asked = job.asks_a_model and issubclass(job.kind, StoredAnswers)
    is_external = issubclass(job.kind, External) or bool(job.upstreams)
    return (is_external or only_judges_are_asked) and not job.suite.keeps_time


def _in_hosts(hosts: Hosts, queue: CaseQueue) -> Results:
    """The subject is asked and scored in the same process, so anything may pass between them."""
    # Only once it is loaded does a subject show whether it is async.
    with closing(hosts.open(threads=queue.jobs)) as first:
        if first.is_shared and (yield from _in_one_host(first, queue, hosts.job)):
            return
        ready = [None if first.is_shared else first, *[None] * (queue.jobs - 1)]
        jobs = [_one_job(hosts, queue, host, first.is_shared or bool(host)) for host in ready]
        yield from in_threads(queue, jobs)


def _in_one_host(
    host: Host, queue: CaseQueue, job: Job
) -> Generator[tuple[int, Result], None, bool]:
    """Whether it did all. If it fails, nobody knows which case is to blame, so none is."""
    try:
        yield from several_at_once(host, queue)
    except SubjectError:
        host.close()
        cli.say(
            f"benchgate: {job.name} or its scorer blocked or ended their process, so each job now "
            "gets a process of its own. The cases that were under way are asked again."
        )
        return False
    host.close(GRACE)
    return not host.is_crowded


def _one_job(hosts: Hosts, queue: CaseQueue, host: Host | None, has_started: bool) -> Results:
    """Its host is replaced whenever it hangs or dies."""
    try:
        if host:
            host.adopt()
        while chunk := queue.take(many=True):
            try:
                host = host or hosts.open()
            except BadInput as problem:
                if not has_started:
                    raise BadInput(str(problem)) from None
                # Keep what was done. The rest is for other jobs, or stays pending.
                queue.give_back(chunk.numbers[1:], failure=chunk.failure)
                yield chunk.numbers[0], Result(Status.ERROR, str(problem))
                return
            has_started = True
            if not (yield from _through(host, chunk, queue, is_a_batch=bool(hosts.job.batch))):
                host = None
        if host:
            host.close(GRACE)
    finally:
        if host:
            host.close()


def _through(
    host: Host, chunk: Chunk, queue: CaseQueue, *, is_a_batch: bool
) -> Generator[tuple[int, Result], None, bool]:
    """Whether the host lasted."""
    unanswered = dict.fromkeys(chunk.numbers)
    host.send(chunk)
    try:
        while unanswered:
            number, result = host.result()
            del unanswered[number]
            yield number, result
        return True
    except SubjectError as error:
        lost = host.lost(error)
    host.close()
    left = list(unanswered)
    if isinstance(host.turn, ScorersTurn):
        blamed = host.turn.number
    elif is_a_batch and len(chunk.numbers) > 1:
        # Any of them may be to blame, until one fails alone.
        failure = chunk.failure or failure_of(chunk.cases[0], lost.detail)
        queue.give_back(left[: len(left) // 2], left[len(left) // 2 :], failure=failure)
        return False
    else:
        blamed = left[0]
    left.remove(blamed)
    queue.give_back(left, failure=chunk.failure)
    yield blamed, evolve(lost, values={FAILED_BATCH: chunk.failure} if chunk.failure else {})
    return False
