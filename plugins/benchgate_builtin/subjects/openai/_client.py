"""Calls of the chat API, each bounded as a whole by the timeout.

A socket's own timeout bounds only the wait for the next byte of one try. A coroutine can be
cancelled anywhere, which closes its connection, so the calls run on an event loop.
"""

import asyncio
import json
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import aiohttp
from attrs import frozen

from benchgate import SubjectError, Usage, explain
from benchgate_builtin.models.failures import Failure
from benchgate_builtin.models.usage import usage_in

from ._one_loop import one_loop
from ._options import Options
from ._retries import is_passing, pause
from ._server import Server

_LONGEST_HEADER = 2**16


@frozen
class _Response:
    status: int
    headers: Mapping[str, str]
    text: str


class Client:
    """Makes one call at a time."""

    def __init__(self, options: Options, key: str, timeout: float, *, needs_usage: bool) -> None:
        self._key, self._timeout, self._needs_usage = key, timeout, needs_usage
        self._variable = options.api_key_env or (None if options.base_url else "OPENAI_API_KEY")
        self._retries = options.retries
        self._server = Server.of(options, key)
        # Ollama heeds only this name. OpenAI's reasoning models reject it, even beside the new one.
        self._limit_name = "max_tokens"
        # Of the call that is under way.
        self._spent: list[Usage] = []
        self._failure: Failure | None = None
        self._trust = self._server.trust
        self._cleanup = ExitStack()
        self._loop = self._cleanup.enter_context(one_loop())
        self._session: aiohttp.ClientSession = self._loop.wait(self._new_session(), None)

    async def _new_session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._trust),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            max_field_size=_LONGEST_HEADER,
        )

    def complete(self, request: dict[str, Any], spent: list[Usage]) -> dict[str, Any]:
        """The body of the reply. Raises `SubjectError` or `FatalError`.

        The usage of each try that fails is added to `spent`.
        """
        self._spent, self._failure = spent, None
        body: dict[str, Any] = self._loop.wait(self._in_time(request), None)
        return body

    def close(self) -> None:
        with self._cleanup:
            self._loop.wait(self._session.close(), None)

    async def _in_time(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._with_limit(request)
        except TimeoutError:
            cause = f"; the server had failed {self._failure}" if self._failure else ""
            raise SubjectError(f"timed out after {self._timeout:g} s{cause}") from None

    async def _with_limit(self, request: dict[str, Any]) -> dict[str, Any]:
        sent = dict(request)
        if "max_tokens" in sent:
            sent[self._limit_name] = sent.pop("max_tokens")
        answer = await self._with_retries(json.dumps(sent).encode())
        if not isinstance(answer, Failure):
            return answer
        if "max_tokens" in sent and answer.rejects_max_tokens:
            self._limit_name = "max_completion_tokens"
            return await self._with_limit(request)
        raise answer.exception(self._variable)

    async def _with_retries(self, data: bytes) -> dict[str, Any] | Failure:
        tries = 0
        while True:
            tries += 1
            may_retry = tries <= self._retries
            try:
                response = await self._post(data)
            except (aiohttp.ClientError, OSError) as error:
                if not may_retry:
                    cause = type(error).__name__
                    raise SubjectError(f"the connection to the server failed ({cause})") from None
                await asyncio.sleep(pause(tries, {}))
                continue
            body = _parsed(response.text)
            is_ok = response.status < 300
            if is_ok and (body.get("choices") or not body.get("error")):
                return body
            failure = self._failed(response, body)
            may_retry = may_retry and not is_ok and not failure.is_quota_spent
            if not (may_retry and is_passing(response.status, response.headers)):
                return failure
            await asyncio.sleep(pause(tries, response.headers))

    async def _post(self, data: bytes) -> _Response:
        server = self._server
        posting = self._session.post(
            server.url, data=data, headers=server.headers, proxy=server.proxy
        )
        async with posting as response:
            try:
                content = await response.read()
            except (aiohttp.ClientError, OSError) as error:
                # Otherwise it is tried again, and its tokens go uncounted.
                if self._needs_usage and response.ok:
                    problem = "the reply broke off, so the tokens that it spent are unknown"
                    raise SubjectError(f"{problem}: {explain(error)}") from None
                raise
        return _Response(response.status, response.headers, content.decode("utf-8-sig", "replace"))

    def _failed(self, response: _Response, body: dict[str, Any]) -> Failure:
        if usage := usage_in(body):
            self._spent.append(usage)
        self._failure = Failure.of(response.status, response.text, body, self._key)
        return self._failure


def _parsed(text: str) -> dict[str, Any]:
    """Empty, unless it is a JSON object."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}
