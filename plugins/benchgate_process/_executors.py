"""Run cases here, or in a child that may hang or die without harm."""

import json
import pickle
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from benchgate import BadInput, Case, Executor, Job, Result, Spec, Status, SubjectError

from ._child import Child
from ._subjects import GRACE

# Loading a model takes longer than answering a case.
_START_ALLOWANCE = 10
_BATCH = 256


class Inline(Executor):
    """In this process. A Python subject cannot be timed out here, but can be debugged."""

    name = "inline"

    def run(self, job: Job, cases: Sequence[Case]) -> Generator[tuple[int, Result], None, None]:
        with job.open() as score:
            yield from enumerate(map(score, cases))


class Isolated(Executor):
    """In a child process, replaced if it dies or hangs. The default for a Python spec."""

    name = "process"

    def run(self, job: Job, cases: Sequence[Case]) -> Generator[tuple[int, Result], None, None]:
        import cloudpickle
        import msgspec

        results = msgspec.json.Decoder(Result)
        root = job.subject.root if isinstance(job.subject, Spec) else Path()
        # Two layers, since the child needs our import path before it can unpickle the job.
        greeting = pickle.dumps(
            ([str(Path(p).absolute()) for p in sys.path], cloudpickle.dumps(job))
        )
        done = 0
        while done < len(cases):
            with closing(
                Child([sys.executable, "-P", "-m", f"{__package__}._host"], root)
            ) as child:
                child.send(greeting)
                if problem := _start_problem(child, job):
                    if not done:
                        raise BadInput(problem)
                    # Keep what was done; the rest stays pending.
                    yield done, Result(Status.ERROR, problem)
                    return
                try:
                    while batch := cases[done : done + _BATCH]:
                        child.send(cloudpickle.dumps([_fields(case) for case in batch]))
                        for _ in batch:
                            yield done, results.decode(child.read_line(job.timeout))
                            done += 1
                    child.close(GRACE)
                except SubjectError as error:
                    yield done, Result(Status.ERROR, str(error))
                    done += 1


def _start_problem(child: Child, job: Job) -> str:
    try:
        return str(json.loads(child.read_line(max(job.timeout * _START_ALLOWANCE, 10))) or "")
    except SubjectError as error:
        return f"cannot load the subject {job.name}: {error}"


def _fields(case: Case) -> tuple[object, ...]:
    # A tuple pickles several times faster than a record.
    return case.id, case.input, case.expected, case.group, case.must_pass, case.digest, case.values
