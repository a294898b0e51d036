"""A server on loopback that passes a program's calls on through the client, and keeps a ledger."""

import asyncio
import json
import math
import re
import socket
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from aiohttp import web
from attrs import define

from benchgate import FatalError, SubjectError
from benchgate.text import one_line, redact

from .calls import LARGEST_BODY, Call, NoReply, Served, as_bytes
from .client import Client
from .failures import Failure
from .ledger import Clock, Ledger

# The caller alone is to blame for these, and may mend its request.
BAD_REQUEST = (400, 413, 422)
# These are of one connection, and not of the message.
OF_THE_CONNECTION = re.compile(
    r"host|connection|keep-alive|te|trailer|upgrade|expect|proxy-.*|transfer-encoding"
    r"|content-(length|encoding)|accept-encoding"
)


class Refusal(Exception):
    """The gateway itself turns a request down."""

    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason


@define(slots=False)
class Relayed(Call):
    """A stream of completions has counts only if it is asked to, in an event of their own."""

    can_ask_for_usage: bool = True

    @property
    def asks_for_usage(self) -> bool:
        """Whether we do, though the caller did not."""
        body = self.body if isinstance(self.body, dict) else {}
        is_a_stream = bool(body.get("stream")) and self.route.endswith("completions")
        return is_a_stream and self.can_ask_for_usage and not self._options.get("include_usage")

    @property
    def _options(self) -> dict[str, Any]:
        options = self.body.get("stream_options") if isinstance(self.body, dict) else None
        return options if isinstance(options, dict) else {}

    def payload(self) -> bytes:
        if isinstance(self.body, dict) and self.asks_for_usage:
            options = self._options | {"include_usage": True}
            return as_bytes(self.body | {"stream_options": options})
        return super().payload()

    def vet(self, served: Served) -> None:
        """Before each event is passed back. Raising `NoReply` cuts the stream off."""

    def adapts_to(self, failure: Failure, payload: bytes) -> bool:
        is_rejected = failure.status in BAD_REQUEST and "stream_options" in failure.body
        if is_rejected and self.asks_for_usage:
            self.can_ask_for_usage = False
            return True
        return False


class Gateway(ABC):
    """Its coroutines are for the client's loop. Each call goes into the `ledger` of that moment."""

    def __init__(self, client: Client, ledger: Ledger) -> None:
        self._client, self.ledger = client, ledger
        self._under_way: set[asyncio.Task[Any]] = set()
        self._runner: web.AppRunner | None = None

    @abstractmethod
    async def call_for(self, request: web.Request) -> Relayed:
        """Raises `Refusal` for one that is not to be passed on."""

    def current_ledger(self) -> Ledger:
        return self.ledger

    def passes_back(self, header: str) -> bool:
        return not OF_THE_CONNECTION.fullmatch(header)

    @abstractmethod
    def ended(self, call: Call, ledger: Ledger, served: Served | None, failure: str | None) -> None:
        """A call is over. `failure` says how the server failed it, if it did."""

    async def serve(self, listener: socket.socket) -> None:
        application = web.Application(client_max_size=LARGEST_BODY)
        application.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def settle(self, seconds: float) -> bool:
        """Wait for the calls that were left behind to say what they spent. Whether all did."""
        if not self._under_way:
            return True
        _, unfinished = await asyncio.wait(self._under_way, timeout=seconds)
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        return not unfinished

    async def close(self) -> None:
        await self.settle(0)
        if self._runner:
            await self._runner.cleanup()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        ledger = self.current_ledger()
        try:
            call = await self.call_for(request)
        except Refusal as refusal:
            return _error(ledger, refusal.status, refusal.reason)
        # It goes on if the caller hangs up, or the end of a reply would go uncounted.
        task = asyncio.create_task(self._pass_on(call, ledger, _Stream(self, request, call)))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)
        return await asyncio.shield(task)

    async def _pass_on(
        self, call: Relayed, ledger: Ledger, stream: "_Stream"
    ) -> web.StreamResponse:
        if call.route and isinstance(call.body, dict):
            ledger.transcript.asked(call.body)
        holding = asyncio.create_task(stream.hold(ledger.clock))
        try:
            if ledger.fatal:
                raise ledger.fatal
            served = await self._client.call(call, ledger, stream)
        except (SubjectError, FatalError) as error:
            if isinstance(error, FatalError):
                ledger.fatal = error
            how = error.how if isinstance(error, NoReply) else f"gave no reply: {error}"
            self._note(call, ledger, None, how)
            begun = stream.cut_off()
            return _error(ledger, 502, str(error)) if begun is None else begun
        finally:
            holding.cancel()
        self._note(call, ledger, served, _failure_of(call, served))
        if served.is_streamed:
            return await stream.begun(served)
        if 300 <= served.status < 400:
            return _error(ledger, 502, "the server redirects, which is not followed")
        headers = stream.headers_of(served)
        return web.Response(status=served.status, body=served.data, headers=headers)

    def _note(self, call: Call, ledger: Ledger, served: Served | None, failure: str | None) -> None:
        if served and served.heard.text:
            ledger.transcript.write("model", redact(served.heard.text, [call.key]))
        ledger.failures.pop(call.identity, None)
        if failure and not call.is_free:
            ledger.failures[call.identity] = failure = one_line(redact(failure, [call.key]), 200)
            ledger.transcript.write("gateway", f"the server {failure}")
        self.ended(call, ledger, served, failure)


def _failure_of(call: Call, served: Served) -> str | None:
    failure = served.failure
    if served.status >= 300:
        is_the_servers = failure and (failure.is_quota_spent or failure.is_bad_key)
        is_the_callers = served.status in BAD_REQUEST and not is_the_servers
        return None if is_the_callers else f"answered {served.status}"
    if not call.route:
        return None
    if served.is_streamed and not served.heard.is_whole:
        return f"broke off: {served.heard.failure or 'its stream has no end'}"
    if not served.is_streamed and served.body is None:
        return "gave a reply that is no JSON"
    return served.heard.failure and f"said: {served.heard.failure}"


def _error(ledger: Ledger, status: int, reason: str) -> web.Response:
    """In a shape that the clients of both makers read."""
    ledger.transcript.write("gateway", reason)
    kind = "permission_error" if status < 500 else "api_error"
    error = {"type": "error", "error": {"type": kind, "message": f"benchgate: {reason}"}}
    return web.Response(status=status, text=json.dumps(error), content_type="application/json")


class _Stream:
    """A `Listener`: the way back to the caller."""

    def __init__(self, gateway: Gateway, request: web.Request, call: Relayed) -> None:
        self._gateway, self._request, self._call = gateway, request, call
        self._response: web.StreamResponse | None = None

    @property
    def has_left(self) -> bool:
        return self._request.transport is None

    async def hold(self, clock: Clock) -> None:
        """Keep the caller's own timeout from running out while a limit is waited for.

        The makers' Python libraries start it anew at each interim response. Others reject one.
        """
        is_python = self._call.headers.get("x-stainless-lang") == "python"
        while is_python and self._call.patience < math.inf:
            await asyncio.sleep(max(self._call.patience / 10, 0.01))
            if clock.is_stopped and self._response is None and (link := self._request.transport):
                link.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def headers_of(self, served: Served) -> dict[str, str]:
        headers = served.headers.items()
        return {name: value for name, value in headers if self._gateway.passes_back(name)}

    async def begun(self, served: Served) -> web.StreamResponse:
        if self._response is None:
            self._response = web.StreamResponse(headers=self.headers_of(served))
            with suppress(ConnectionError):
                await self._response.prepare(self._request)
        return self._response

    async def hear(self, served: Served, event: bytes, data: dict[str, Any] | None) -> None:
        self._call.vet(served)
        is_only_usage = data and data.get("usage") and not data.get("choices")
        if not (is_only_usage and self._call.asks_for_usage):
            response = await self.begun(served)
            with suppress(ConnectionError):
                await response.write(event)

    def cut_off(self) -> web.StreamResponse | None:
        """A stream that has begun is cut, so that the caller does not take it for a whole one."""
        if self._response is not None and (link := self._request.transport):
            link.close()
        return self._response
