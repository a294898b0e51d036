"""Run an async subject's concurrent cases on one event loop, as its clients and locks expect."""

import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from attrs import evolve

from benchgate import Job, SubjectError, explain, within


@contextmanager
def on_one_loop(job: Job) -> Iterator[Job]:
    function = job.subject
    if not inspect.iscoroutinefunction(function) or job.suite.keeps_time:
        yield job
        return
    import asyncio

    async def guarded(*inputs: Any) -> Any:
        try:
            return await within(job.timeout, function(*inputs))
        # Either of these would stop the loop, and every other case with it.
        except (SystemExit, KeyboardInterrupt) as error:
            raise SubjectError(explain(error)) from None

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield evolve(
            job,
            subject=lambda *given: asyncio.run_coroutine_threadsafe(guarded(*given), loop).result(),
        )
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join(2)
        if not thread.is_alive():
            loop.close()
