"""The gateway of a jailed agent: it vets each call, adds the key, and holds it to its budget."""

import json
import re
from typing import Any

from aiohttp import web

from benchgate import unique_keys
from benchgate.text import one_line
from benchgate_builtin.models.calls import Call, NoReply, Served, as_bytes
from benchgate_builtin.models.client import Client
from benchgate_builtin.models.gateway import Gateway, Refusal, Relayed
from benchgate_builtin.models.ledger import UNKNOWN, Ledger
from benchgate_builtin.models.network import Server

from .ledger import AgentLedger
from .vetting import ROUTES, objection_to

# Any other header could tell a server, or a proxy of the user's, to do more than answer.
_PASSED_ON = re.compile(
    r"accept|anthropic-(version|beta)|openai-beta|x-codex-.*|x-openai-internal-codex-.*"
    r"|(session|thread|x-client-request)-id|originator"
)
_PASSED_BACK = ("content-type", "retry-after", "x-should-retry", "x-codex-turn-state")
_QUERY = re.compile(r"beta=true|client_version=[\w.-]{1,40}")
# An agent alone is to blame for a conversation that grew too long.
_TOO_LONG = re.compile(r"(?i)context.?(length|window|size|limit)|too (long|large)|too many tokens")
_SHORTEST_KEY = 8


class _WithOurKey(Relayed):
    """Servers quote a key that they reject. A short one, such as `none`, is just a word."""

    def censored(self, data: bytes) -> bytes:
        is_secret = len(self.key) >= _SHORTEST_KEY
        return data.replace(self.key.encode(), b"[redacted]") if is_secret else data

    def vet(self, served: Served) -> None:
        """A stream may spell the key in pieces, of which none is the key."""
        half = self.key[: max(len(self.key) // 2, _SHORTEST_KEY)]
        if len(self.key) >= _SHORTEST_KEY and served.heard.has_just_said(half):
            raise NoReply("began to quote its key")


class Proxy(Gateway):
    def __init__(self, client: Client, ledger: AgentLedger) -> None:
        super().__init__(client, ledger)
        self._ledger, self._server = ledger, Server.at(ledger.server.base)

    async def call_for(self, request: web.Request) -> Relayed:
        route = request.path.removeprefix("/v1").removeprefix("/")
        if (is_billed := ROUTES.get((request.method, route))) is None:
            reason = f"{request.method} {one_line(request.path, 80)} is not passed on"
            # Agents greet a server, and look for what else it has, and do as well without.
            raise self._refusal(reason) if request.method == "POST" else Refusal(403, reason)
        body = await self._vetted_body(request) if request.method == "POST" else b""
        if is_billed and not self._ledger.admits(len(as_bytes(body))):
            raise Refusal(403, f"this task has {self._ledger.spent_budget}")
        headers, key = self._headers_for(request, route)
        query = request.query_string if _QUERY.fullmatch(request.query_string) else ""
        return _WithOurKey(
            self._server,
            self._server.url_of(route, query),
            route if is_billed else "",
            headers,
            body,
            key,
            request.method,
            is_free=not is_billed,
            follows_redirects=False,
        )

    async def _vetted_body(self, request: web.Request) -> dict[str, Any]:
        try:
            body: dict[str, Any] = json.loads(await request.read(), object_pairs_hook=unique_keys)
            objection = objection_to(body, self._ledger.response_ids)
        except (ValueError, RecursionError, AttributeError):
            raise Refusal(400, "the body must be one JSON object") from None
        if objection:
            raise self._refusal(objection)
        return body

    def _refusal(self, reason: str) -> Refusal:
        """Of a call that a server might have answered."""
        self._ledger.refusal = self._ledger.refusal or reason
        return Refusal(403, reason)

    def _headers_for(self, request: web.Request, route: str) -> tuple[dict[str, str], str]:
        """With the key, which goes as the agent's own stand-in for it came."""
        given = {name.lower(): value for name, value in request.headers.items()}
        headers = {name: given[name] for name in given if _PASSED_ON.fullmatch(name)}
        headers["content-type"] = "application/json"
        is_anthropic = route.startswith("messages") or "anthropic-version" in given
        key = self._ledger.server.key_for("anthropic" if is_anthropic else "openai")
        if key and is_anthropic and ("x-api-key" in given or "authorization" not in given):
            headers["x-api-key"] = key
        if key and (not is_anthropic or "authorization" in given):
            headers["authorization"] = f"Bearer {key}"
        return headers, key

    def passes_back(self, header: str) -> bool:
        return header in _PASSED_BACK

    def ended(self, call: Call, _: Ledger, served: Served | None, failure: str | None) -> None:
        ledger = self._ledger
        if call.is_free:
            return
        bill, text = (served.bill, served.heard.text) if served else (UNKNOWN, "")
        ledger.settle(len(as_bytes(call.body)), bill, text)
        ledger.failure = ledger.failure or failure
        ledger.rejection = _rejection(served) if served and served.status >= 300 else None
        if served and served.heard.id:
            ledger.response_ids.add(served.heard.id)


def _rejection(served: Served) -> str | None:
    said = served.failure.message if served.failure else ""
    if served.status == 413 or _TOO_LONG.search(said):
        return None
    return f"answered its last call with {served.status}: {one_line(said, 160)}".removesuffix(": ")
