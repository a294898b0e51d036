"""The proxy itself, which runs outside the jail."""

import asyncio
import json
import re
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import aiohttp
from aiohttp import web

from benchgate import unique_keys
from benchgate.text import one_line
from benchgate_builtin.models.replies import Heard

from .ledger import Ledger
from .vetting import ROUTES, objection_to

_LARGEST_BODY = 2**26
_PASSED_ON = ("accept", "anthropic-version", "anthropic-beta", "openai-beta")
_PASSED_BACK = ("content-type", "retry-after", "retry-after-ms", "x-should-retry")
# An agent may mend a bad request, and it alone is to blame for a conversation that grew too long.
_BAD_REQUEST = (400, 413, 422)
_TOO_LONG = re.compile(r"(?i)context.?(length|window|size|limit)|too (long|large)|too many tokens")
_NO_CREDIT = re.compile(rb"credit balance|insufficient_quota|billing|budget_exceeded")
_END_OF_EVENT = re.compile(rb"\r?\n\r?\n")
# How long a call that the agent has left behind may take to say what it spent.
_GRACE = 10
_SHORTEST_KEY = 8


class Proxy:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._server = ledger, ledger.server
        self._under_way: set[asyncio.Task[Any]] = set()
        self._runner: web.AppRunner | None = None

    async def serve(self, listener: socket.socket) -> None:
        # The agent's own time limit bounds a call. A proxy that the environment names is used.
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(connect=30),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=True,
        )
        application = web.Application(client_max_size=_LARGEST_BODY)
        application.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def close(self) -> None:
        if self._runner is None:
            return
        if self._under_way:
            _, unfinished = await asyncio.wait(self._under_way, timeout=_GRACE)
            if unfinished:
                self._ledger.lacks_usage = True
                self._ledger.failed("had not answered when the agent ended")
        await self._runner.cleanup()
        await self._session.close()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        route = request.path.removeprefix("/v1").removeprefix("/")
        if (is_billed := ROUTES.get((request.method, route))) is None:
            return self._refusal(
                403, f"{request.method} {one_line(request.path, 80)} is not passed on"
            )
        body = None
        if request.method == "POST":
            try:
                body = json.loads(await request.read(), object_pairs_hook=unique_keys)
                objection = objection_to(body, self._ledger.response_ids)
            except (ValueError, RecursionError, AttributeError):
                return self._refusal(400, "the body must be one JSON object")
            if objection:
                return self._refusal(403, objection)
        call = _Call(request, route, body)
        if is_billed and not self._ledger.admits(call.size):
            return self._refusal(403, f"this task has {self._ledger.spent_budget}")
        # It goes on if the agent hangs up, or the end of a reply would go uncounted.
        task = asyncio.create_task(self._billed(call) if is_billed else self._forward(call))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)
        return await asyncio.shield(task)

    def _refusal(self, status: int, reason: str) -> web.Response:
        """In a shape that the clients of both makers read."""
        self._ledger.write("gateway", reason)
        error = {"type": "permission_error", "message": f"benchgate: {reason}"}
        return web.json_response({"type": "error", "error": error}, status=status)

    async def _billed(self, call: "_Call") -> web.StreamResponse:
        ledger, heard = self._ledger, call.heard
        ledger.asked(call.body or {})
        response = await self._forward(call)
        failure = call.failure or (heard.failure and call.was_served and f"said: {heard.failure}")
        is_counted = call.was_served and not call.failure
        usage = heard.usage if is_counted or not call.was_served else None
        ledger.settle(call.size, usage, heard.text, was_served=call.was_served)
        if heard.text:
            ledger.write("model", heard.text)
        if failure:
            ledger.failed(one_line(failure, 200))
        ledger.rejection = None if call.was_served else _rejection(response.status, heard)
        ledger.response_ids.update(filter(None, [heard.id]))
        return response

    async def _forward(self, call: "_Call") -> web.StreamResponse:
        request = call.request
        is_anthropic = call.route.startswith("messages") or "anthropic-version" in request.headers
        key = self._server.key_for("anthropic" if is_anthropic else "openai")
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        if key:
            headers |= {"x-api-key": key} if is_anthropic else {"authorization": f"Bearer {key}"}
        try:
            async with self._session.request(
                request.method,
                f"{self._server.base}/{call.route}",
                headers=headers,
                json=call.body,
                allow_redirects=False,
            ) as reply:
                return await call.pass_back(reply, key.encode())
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            is_unsent = isinstance(
                error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
            )
            call.was_served = not is_unsent
            call.failure = "could not be reached" if is_unsent else "broke off"
            begun = call.broken_off()
            return self._refusal(502, f"the server {call.failure}") if begun is None else begun


def _rejection(status: int, heard: Heard) -> str | None:
    has_grown = status == 413 or _TOO_LONG.search(heard.failure or "")
    cause = f": {one_line(heard.failure, 160)}" if heard.failure else ""
    return None if has_grown else f"answered its last call with {status}{cause}"


class _Call:
    """One request of the agent's, and the reply on its way back."""

    def __init__(self, request: web.Request, route: str, body: dict[str, Any] | None) -> None:
        self.request, self.route, self.body = request, route, body
        self.size = request.content_length or len(json.dumps(body))
        self.heard = Heard(route, (body or {}).get("model"))
        self.was_served = False
        self.failure: str | None = None
        self._stream: web.StreamResponse | None = None
        # A stream of completions has counts only if it is asked to, in an event of their own.
        self._hides_usage = False
        if body and body.get("stream") and route.endswith("completions"):
            options = body.get("stream_options")
            options = options if isinstance(options, dict) else {}
            self._hides_usage = not options.get("include_usage")
            body["stream_options"] = options | {"include_usage": True}

    async def pass_back(self, reply: aiohttp.ClientResponse, key: bytes) -> web.StreamResponse:
        headers = {name: reply.headers[name] for name in _PASSED_BACK if name in reply.headers}
        self.was_served = reply.status < 300
        if self.was_served and reply.content_type == "text/event-stream":
            return await self._streamed(reply, headers, key)
        data = _without(key, await reply.read())
        if (found := _object_in(data)) is not None:
            self.heard.take(found)
        elif self.was_served:
            self.failure = "gave a reply that is no JSON"
        if not self.was_served and (reply.status not in _BAD_REQUEST or _NO_CREDIT.search(data)):
            self.failure = f"answered {reply.status}"
        if 300 <= reply.status < 400:
            return web.Response(
                status=502, text="benchgate: the server redirects, which is not followed"
            )
        return web.Response(status=reply.status, body=data, headers=headers)

    async def _streamed(
        self, reply: aiohttp.ClientResponse, headers: dict[str, str], key: bytes
    ) -> web.StreamResponse:
        self._stream = stream = web.StreamResponse(headers=headers)
        with suppress(ConnectionError):
            await stream.prepare(self.request)
        async for event in _events(reply):
            lines = (line[5:] for line in event.splitlines() if line.startswith(b"data:"))
            if (found := _object_in(_without(key, b"\n".join(lines)))) is not None:
                self.heard.take(found)
                if _is_spelling_out(key, self.heard):
                    self.failure = "began to quote its key"
                    self.broken_off()
                    return stream
                if self._hides_usage and found.get("usage") and not found.get("choices"):
                    continue
            with suppress(ConnectionError):
                await stream.write(_without(key, event))
        if not self.heard.is_whole:
            self.failure = f"broke off: {self.heard.failure or 'its stream has no end'}"
        return stream

    def broken_off(self) -> web.StreamResponse | None:
        """A stream that has begun is cut, so that the agent does not take it for a whole one."""
        if self._stream is not None and (link := self.request.transport):
            link.close()
        return self._stream


async def _events(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """Each with the blank line that ends it."""
    held = b""
    async for chunk in reply.content.iter_any():
        searched, held = max(len(held) - 3, 0), held + chunk
        while end := _END_OF_EVENT.search(held, searched):
            yield held[: end.end()]
            searched, held = 0, held[end.end() :]
    if held:
        yield held


def _object_in(data: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(data), dict):
            return found
    return None


def _is_spelling_out(key: bytes, heard: Heard) -> bool:
    """Whether a stream has said half of the key, in pieces that `_without` cannot know."""
    half = key[: max(len(key) // 2, _SHORTEST_KEY)].decode(errors="ignore")
    return len(key) >= _SHORTEST_KEY and heard.has_just_said(half)


def _without(key: bytes, data: bytes) -> bytes:
    """Servers quote a key that they reject. A short one, such as `none`, is just a word."""
    return data.replace(key, b"[redacted]") if len(key) >= _SHORTEST_KEY else data
