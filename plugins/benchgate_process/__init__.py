"""Subjects that are processes, and the executors that say where cases run."""

from benchgate import Executor, Subject, hookimpl

from ._child import Child
from ._subjects import Command, Worker, split_command

__all__ = ["Child", "split_command"]


@hookimpl
def benchgate_subjects() -> list[type[Subject]]:
    return [Command, Worker]


@hookimpl
def benchgate_executors() -> list[type[Executor]]:
    from ._executors import Inline, Isolated

    return [Inline, Isolated]
