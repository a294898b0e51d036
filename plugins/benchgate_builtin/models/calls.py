"""One call to a model server, and what comes back."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol

from attrs import define, field
from yarl import URL

from benchgate import SubjectError, digest

from .failures import Failure
from .ledger import UNKNOWN, Bill
from .network import Server
from .replies import Heard

# The routes whose replies say what they spent, and those of them that may be replayed.
SHARED = {"chat/completions", "responses", "messages", "embeddings"}
BILLED = {*SHARED, "completions", "responses/compact"}
LARGEST_BODY = 2**26
END_OF_EVENT = re.compile(rb"\r?\n\r?\n")
# The headers that say who calls, and with what, and never change a reply.
_INCIDENTAL = re.compile(
    r"authorization|(.*-)?api-key|cookie|user-agent|accept.*|content-.*|x-stainless-.*|baggage"
    r"|trace(parent|state)|sentry-trace|x-datadog-.*|idempotency-key|.*(request|session|trace)-id"
)


class NoReply(SubjectError):
    """`how` says what the server did, such as "broke off"."""

    def __init__(self, how: str, cause: BaseException | None = None) -> None:
        failed = f"the connection to the server failed ({type(cause).__name__}): it {how}"
        super().__init__(failed if cause else f"the server {how}")
        self.how = how


@define(slots=False)
class Call:
    """`route` is empty for a request that is none of the `BILLED`. Headers are in lower case."""

    server: Server
    url: URL
    route: str
    headers: Mapping[str, str] = field(repr=False)
    body: dict[str, Any] | bytes
    # To be kept out of messages and the cache.
    key: str = field(default="", repr=False)
    method: str = "POST"
    # Whether a request that is none of the `BILLED` is known to cost nothing.
    is_free: bool = False
    follows_redirects: bool = True
    # For failures that are no limit.
    retries: int = 0
    # Whether a reply is of no use once an earlier try has spent an unknown sum.
    needs_usage: bool = False
    timeout: float = math.inf
    # The seconds after which the caller itself gives up on a reply, if it says.
    patience: float = math.inf

    @property
    def model(self) -> str | None:
        model = self.body.get("model") if isinstance(self.body, dict) else None
        return model if isinstance(model, str) else None

    @cached_property
    def identity(self) -> str:
        """A digest of the address and the whole request, but for who sends it."""
        headers = sorted(
            each for each in self.headers.items() if not _INCIDENTAL.fullmatch(each[0])
        )
        return digest(self.method, str(self.url.with_user(None)), headers, as_bytes(self.body))

    def payload(self) -> bytes:
        """What is sent at this try."""
        return as_bytes(self.body)

    def censored(self, data: bytes) -> bytes:
        """A reply or an event, as it may be read."""
        return data

    def adapts_to(self, failure: Failure, payload: bytes) -> bool:
        """Whether it would now send another payload, which this server may take."""
        return False


def as_bytes(body: dict[str, Any] | bytes) -> bytes:
    return body if isinstance(body, bytes) else json.dumps(body).encode()


@define
class Served:
    """A response. `heard` has taken all of `data`, which is a stream's events if it is one."""

    status: int
    headers: Mapping[str, str]
    heard: Heard
    is_streamed: bool
    data: bytes = b""
    failure: Failure | None = None
    seconds: float = 0

    @cached_property
    def body(self) -> dict[str, Any] | None:
        return object_in(self.data)

    @property
    def is_whole(self) -> bool:
        """Whether the model has had its say, if only up to its limit of tokens."""
        if self.failure or self.status >= 300:
            return False
        return self.heard.is_whole or (not self.is_streamed and bool(self.heard.text))

    @property
    def bill(self) -> Bill:
        """A call that was turned down costs nothing, unless it says so."""
        heard, usages = self.heard, self.heard.usages
        # No answer is written with zero tokens.
        is_counted = any(usage.output_tokens for usage in usages) or not heard.text
        if usages and is_counted and (heard.is_whole or not self.is_streamed):
            return Bill(1, tuple(usages), heard.cost)
        is_turned_down = self.failure is not None and not heard.text
        return Bill() if is_turned_down or self.status >= 300 else UNKNOWN


class Listener(Protocol):
    """Whoever waits for a stream's events as they come."""

    @property
    def has_left(self) -> bool: ...

    async def hear(self, served: Served, event: bytes, data: dict[str, Any] | None) -> None:
        """`data` is the event's JSON. Raising `NoReply` ends the call."""


def events_in(stream: bytes) -> Iterator[bytes]:
    """Each with the blank line that ends it."""
    start = 0
    for end in END_OF_EVENT.finditer(stream):
        yield stream[start : end.end()]
        start = end.end()
    if stream[start:]:
        yield stream[start:]


def data_of(event: bytes) -> bytes:
    return b"\n".join(line[5:] for line in event.splitlines() if line.startswith(b"data:"))


def object_in(data: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(data.decode("utf-8-sig", "replace")), dict):
            return found
    return None
