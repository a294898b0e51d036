"""Where cases run: here, in child processes, or on a cluster."""

from benchgate import Executor, hookimpl


@hookimpl
def benchgate_executors() -> list[type[Executor]]:
    from ._dask import Dask
    from ._local import Inline, Isolated

    return [Dask, Inline, Isolated]
