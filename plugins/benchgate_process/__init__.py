"""Subjects that are processes, and the executors that say where cases run."""

from benchgate import Executor, Subject, hookimpl


@hookimpl
def benchgate_subjects() -> list[type[Subject]]:
    from ._subjects import Command, Worker

    return [Command, Worker]


@hookimpl
def benchgate_executors() -> list[type[Executor]]:
    from ._executors import Inline, Isolated

    return [Inline, Isolated]
