"""Open the gateway for one order.

The jail's first program makes a listening socket on its own loopback, and hands it out to us.
So the proxy answers within the jail, which itself has no route to anywhere.
"""

import asyncio
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import evolve

from benchgate_builtin.models.client import the_client
from benchgate_builtin.process import CLOCK

from .._drive import DRIVERS, driver
from .._jail import Order
from .ledger import AgentLedger
from .proxy import Proxy

_DOOR = "/benchgate/gateway"
# How long a call that the agent has left behind may take to say what it spent.
_GRACE = 10


@contextmanager
def through_gateway(order: Order, ledger: AgentLedger) -> Iterator[Order]:
    """Gives the order to run in its place. The ledger is complete once the block has ended."""
    with (
        tempfile.TemporaryDirectory(prefix="benchgate-") as folder,
        socket.socket(socket.AF_UNIX) as door,
        the_client() as client,
    ):
        _bind(door, Path(folder))
        door.listen(1)
        door.setblocking(False)
        proxy = Proxy(client, ledger)
        opening = client.loop.finish(_begun(door, proxy))
        timing = CLOCK.set(ledger.clock.now)
        try:
            yield evolve(
                order,
                argv=[*driver("open_gateway", f"{_DOOR}/door", site=False), *order.argv],
                lent={**order.lent, **DRIVERS, _DOOR: Path(folder)},
                why_to_stop=lambda: "was stopped" if ledger.fatal else ledger.spent_budget,
            )
            if not client.loop.wait(proxy.settle(_GRACE), None):
                ledger.failure = ledger.failure or "had not answered when the agent ended"
        finally:
            CLOCK.reset(timing)
            client.loop.finish(_close(opening, proxy))
    if ledger.fatal:
        raise ledger.fatal


def _bind(door: socket.socket, folder: Path) -> None:
    """By the folder's descriptor, since a socket's path may have only 107 bytes."""
    descriptor = os.open(folder, os.O_PATH)
    try:
        door.bind(f"/proc/self/fd/{descriptor}/door")
    finally:
        os.close(descriptor)


async def _begun(door: socket.socket, proxy: Proxy) -> asyncio.Task[None]:
    return asyncio.create_task(_open(door, proxy))


async def _close(opening: asyncio.Task[None], proxy: Proxy) -> None:
    opening.cancel()
    with suppress(asyncio.CancelledError, OSError, ValueError):
        await opening
    await proxy.close()


async def _open(door: socket.socket, proxy: Proxy) -> None:
    """Once only, and before any of the agent's code runs."""
    link, _ = await asyncio.get_running_loop().sock_accept(door)
    door.close()
    with link:
        link.settimeout(10)
        _, [descriptor], _, _ = await asyncio.to_thread(socket.recv_fds, link, 1, 1)
        await proxy.serve(socket.socket(fileno=descriptor))
        link.sendall(b".")
