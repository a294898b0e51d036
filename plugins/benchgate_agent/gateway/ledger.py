"""What one attempt's calls came to."""

from typing import Any

from attrs import define, field

from benchgate import Usage
from benchgate_builtin.models.replies import words_of

from .server import ModelServer

_BYTES_A_TOKEN = 4
_LONGEST_TRANSCRIPT = 2**21


@define
class Ledger:
    server: ModelServer
    usages: list[Usage] = field(factory=list)
    # Billed calls that the server answered, or has yet to.
    calls: int = 0
    # Whether one of them did not say what it spent.
    lacks_usage: bool = False
    # The first way in which the server failed, and the budget that was spent.
    failure: str | None = None
    spent_budget: str | None = None
    # Why it turned down the last call as a bad request, if that could be a fault of the set-up.
    rejection: str | None = None
    response_ids: set[str] = field(factory=set)
    # Counted, or for want of a count, estimated.
    _tokens: int = 0
    _entries: list[str] = field(factory=list)
    _length: int = 0
    _history: list[Any] = field(factory=list)

    def admits(self, size: int) -> bool:
        """Whether a call of so many bytes may start. If so, it is counted until it is settled."""
        if self.calls >= self.server.budget_calls:
            self.spent_budget = f"spent its budget of {self.server.budget_calls:,} calls"
        self._hold_to_budget(self._tokens + 1)
        if self.spent_budget is None:
            self.calls += 1
            self._tokens += size // _BYTES_A_TOKEN
        return self.spent_budget is None

    def _hold_to_budget(self, tokens: int) -> None:
        if (budget := self.server.budget_tokens) is not None and tokens > budget:
            self.spent_budget = f"spent its budget of {budget:,} tokens"

    def settle(self, size: int, usage: Usage | None, reply: str, *, was_served: bool) -> None:
        """A call that the server turned down is none, unless it says that it spent something."""
        estimate = size // _BYTES_A_TOKEN
        if usage:
            self.usages.append(usage)
            self._tokens += usage.input_tokens + usage.output_tokens - estimate
        elif was_served:
            self.lacks_usage = True
            self._tokens += len(reply) // _BYTES_A_TOKEN
        else:
            self.calls -= 1
            self._tokens -= estimate
        self._hold_to_budget(self._tokens)

    def failed(self, how: str) -> None:
        self.failure = self.failure or how
        self.write("gateway", f"the server {how}")

    def asked(self, body: dict[str, Any]) -> None:
        """Each request repeats the conversation, so only what is new is written."""
        turns = body.get("messages") or body.get("input") or body.get("prompt") or []
        turns = turns if isinstance(turns, list) else [turns]
        if system := body.get("system") or body.get("instructions"):
            turns = [{"role": "system", "content": system}, *turns]
        pairs = enumerate(zip(turns, self._history, strict=False))
        known = next((n for n, (one, other) in pairs if one != other), len(self._history))
        self._history = turns
        for turn in turns[known:]:
            role = turn.get("role") or turn.get("type") if isinstance(turn, dict) else "user"
            # The model's own turns were written as they came.
            if not known or role not in ("assistant", "function_call", "reasoning"):
                self.write(str(role), words_of(turn))

    def write(self, speaker: str, text: str) -> None:
        if self._length < _LONGEST_TRANSCRIPT:
            self._entries.append(f"--- {speaker}\n{text[:_LONGEST_TRANSCRIPT]}")
            self._length += len(text)
            if self._length >= _LONGEST_TRANSCRIPT:
                self._entries.append("--- the rest is left out")

    @property
    def transcript(self) -> str:
        return "\n\n".join(self._entries)
