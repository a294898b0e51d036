"""The chat API of one server, as `openai:` calls it."""

import os
from typing import Any

from attrs import define, field

from benchgate import BadInput, SubjectError, blamed_on
from benchgate_builtin.models.calls import Call, as_bytes
from benchgate_builtin.models.client import Client
from benchgate_builtin.models.failures import Failure, Halt
from benchgate_builtin.models.ledger import Ledger
from benchgate_builtin.models.network import OPENAI, Server
from benchgate_builtin.process import Late

from ._options import Options

_ROUTE = "chat/completions"
_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


@define(slots=False)
class _Completion(Call):
    """Ollama heeds only `max_tokens`, which OpenAI's reasoning models reject."""

    quirks: set[object] = field(factory=set)

    @property
    def _renaming(self) -> object:
        return "max_completion_tokens", self.url, self.model

    def payload(self) -> bytes:
        assert isinstance(self.body, dict)
        sent = dict(self.body)
        if "max_tokens" in sent and self._renaming in self.quirks:
            sent["max_completion_tokens"] = sent.pop("max_tokens")
        return as_bytes(sent)

    def adapts_to(self, failure: Failure, payload: bytes) -> bool:
        if failure.rejects_max_tokens:
            self.quirks.add(self._renaming)
        return self.payload() != payload


class Chat:
    def __init__(self, options: Options, key: str, timeout: float, *, needs_usage: bool) -> None:
        self._needs_usage = needs_usage
        self._key, self._timeout, self._retries = key.strip(), timeout, options.retries
        self._variable = options.api_key_env or (None if options.base_url else "OPENAI_API_KEY")
        with blamed_on("openai"):
            self._server = Server.at(
                options.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI
            )
        self._url = self._server.url_of(_ROUTE)
        self._headers = {"content-type": "application/json", "accept": "application/json"}
        # A user and a password in the address take the key's place.
        if self._server.base.user is None:
            self._headers["authorization"] = f"Bearer {self._key or 'none'}"
        # These are no other server's business.
        if not options.base_url:
            self._headers |= _of_the_account()
        if not "".join([*self._headers, *self._headers.values()]).isprintable():
            raise BadInput("openai: the key or a header holds a character that cannot be sent")

    def complete(self, request: dict[str, Any], client: Client, ledger: Ledger) -> dict[str, Any]:
        """The body of the reply. Raises `SubjectError` or `FatalError`."""
        call = _Completion(
            self._server,
            self._url,
            _ROUTE,
            self._headers,
            request,
            self._key,
            retries=self._retries,
            needs_usage=self._needs_usage,
            timeout=self._timeout,
            quirks=client.quirks,
        )
        try:
            body: dict[str, Any] = client.loop.wait(
                self._answered(call, client, ledger), self._timeout, ledger.clock.now
            )
        except Late:
            cause = "".join(f"; the server {failure}" for failure in ledger.failures.values())
            raise SubjectError(f"timed out after {self._timeout:g} s{cause}") from None
        return body

    async def _answered(self, call: Call, client: Client, ledger: Ledger) -> dict[str, Any]:
        served = await client.call(call, ledger)
        if served.failure is None:
            return served.body or {}
        error = served.failure.exception(self._variable)
        if isinstance(error, Halt):
            client.halt(self._server, error)
        raise error


def _of_the_account() -> dict[str, str]:
    headers = {header: os.environ.get(name, "") for header, name in _ACCOUNT.items()}
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        header, _, value = line.partition(":")
        headers[header.strip().lower()] = value
    return {header: value.strip() for header, value in headers.items() if value.strip()}
