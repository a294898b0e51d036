"""The suite. The jail's libraries are imported only when it runs."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from attrs import evolve, frozen

from benchgate import (
    Ask,
    BadInput,
    Case,
    Job,
    Prompt,
    Reply,
    Result,
    Spec,
    Status,
    Subject,
    SubjectError,
    Suite,
)
from benchgate.text import redact

from ._jail import Limits

if TYPE_CHECKING:
    from ._environment import Environment, Episode

_STDERR_KEPT = 1000
_OUTAGE = re.compile(
    r"(?i)\b(429|50[0234]|529)\b|overloaded|rate.?limit|unavailable|retrying|connection.?(error|refused)"
)


def noop(episode: "Episode") -> None:
    """Leaves the tree broken."""


def reference(episode: "Episode") -> None:
    episode.apply_reference()


@frozen
class AgentBench(Suite):
    """Coding agents: repair a broken tree in a jail, for a hidden verifier."""

    name = "agent-bench"
    baselines: ClassVar = {"noop": noop, "reference": reference}
    timeout = 600.0
    keeps_time = True

    network: bool = False
    env: tuple[str, ...] = ()
    read_only: tuple[Path, ...] = ()
    memory_mb: int = 4096
    processes: int = 512
    file_mb: int = 256
    verifier_timeout: float | None = None
    disk_mb: int | None = None

    def __attrs_post_init__(self) -> None:
        for name, limit in {**self.definition(), "disk_mb": self.disk_mb}.items():
            if limit is not None and not 0 < limit <= 1e6:
                raise BadInput(f"{name} must be above 0, and at most a million")

    def definition(self) -> Mapping[str, Any]:
        """Granted files and variables are part of the agent, so two agents may differ in them."""
        names = ("memory_mb", "processes", "file_mb", "verifier_timeout")
        return {name: getattr(self, name) for name in names}

    def conditions(self) -> Mapping[str, Any]:
        return {"network": self.network, "disk_mb": self._limits().disk_mb}

    def _limits(self) -> Limits:
        limits = Limits(self.memory_mb, self.processes, self.file_mb)
        return evolve(limits, disk_mb=self.disk_mb or limits.disk_mb)

    def cases(self, source: Path | None) -> Iterable[Case]:
        from ._environment import Environment

        environment = Environment(
            source,
            network=self.network,
            env=self.env,
            read_only=self.read_only,
            limits=self._limits(),
            verifier_timeout=self.verifier_timeout,
        )
        return [
            Case(task.id, environment, task.id, digest=task.digest)
            for task in environment.tasks.values()
        ]

    def open(self, job: Job) -> Subject:
        from ._cheats import Cheat
        from ._editor import Editor

        if job.kind.needs_prompt:
            return Editor(super().open(job))
        is_ours = job.subject in self.baselines.values() or isinstance(job.subject, Cheat)
        return super().open(job) if is_ours else _Jailed(job)

    def prompt(self, cases: Sequence[Case]) -> Prompt:
        from ._editor import PROMPT

        return PROMPT

    def score(self, case: Case, subject: Ask) -> Result:
        environment: Environment = case.input
        if lacking := environment.lacks(case.expected):
            return Result(Status.SKIPPED, f"needs {', '.join(lacking)}, which is not installed")
        try:
            with environment.reset(case.expected) as episode:
                return _attempted(episode, subject, environment.granted.env.values())
        except OSError as error:
            raise SubjectError(f"the workspace could not be made or read: {error}") from None


def _attempted(episode: "Episode", subject: Ask, secrets: Collection[str]) -> Result:
    ended = subject(episode).value
    if ended and ended.stopped:
        # One that spent its time waiting for a server has not tried and failed.
        last_line = redact(ended.stderr, secrets).rpartition("\n")[2]
        if ended.stopped.startswith("timed out") and _OUTAGE.search(last_line):
            return Result(Status.ERROR, f"the agent {ended.stopped}, having said: {last_line}")
        return Result(False, f"the agent {ended.stopped}")
    reward = episode.reward()
    if reward or not ended or not ended.exit_code:
        return Result(bool(reward), redact(reward.detail, secrets))
    # An agent that broke off, as in an outage, has not tried and failed, whatever it wrote.
    stderr = _end_of(
        redact(ended.stderr, secrets), is_cut=len(ended.stderr.encode()) > _STDERR_KEPT
    )
    last_line = stderr.rpartition("\n")[2]
    detail = f"the agent exited {ended.exit_code}: {last_line}".removesuffix(": ")
    return Result(Status.ERROR, detail, {"exit_code": ended.exit_code, "stderr": stderr})


def _end_of(stderr: str, *, is_cut: bool) -> str:
    """Without a first word that is cut, since half of a secret would not be known for one."""
    words = stderr[-_STDERR_KEPT:].split(maxsplit=1)
    return "".join(words[1:]) if is_cut else stderr


class _Jailed(Subject):
    def __init__(self, job: Job) -> None:
        from ._agents import launch

        self._timeout = job.timeout
        if not isinstance(job.subject, Spec):
            self._launch = launch(job.subject, Path.cwd())
        elif job.is_imported or job.name.startswith("cmd:"):
            self._launch = evolve(launch(job.name, job.subject.root), copies=job.subject.copies)
        else:
            raise BadInput(f"an agent is cmd:COMMAND or a Python callable, not {job.name}")

    def ask(self, case: Case, *inputs: Any) -> Reply:
        return Reply(inputs[0].attempt(self._launch, self._timeout))
