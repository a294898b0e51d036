"""The tokens that a call is billed for, however the server lays them out."""

from typing import Annotated, Any

import msgspec

from benchgate import Usage

_Count = Annotated[int, msgspec.Meta(ge=0)]
_Money = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
# The Responses API's names for the chat API's counts.
_CHAT_NAMES = {
    "input_tokens": "prompt_tokens",
    "input_tokens_details": "prompt_tokens_details",
    "output_tokens": "completion_tokens",
}


class _Details(msgspec.Struct):
    reasoning_tokens: _Count | None = None
    cached_tokens: _Count | None = None
    cache_write_tokens: _Count | None = None
    # LiteLLM's name for the same.
    cache_creation_tokens: _Count | None = None


class _ChatCounts(msgspec.Struct):
    prompt_tokens: Annotated[int, msgspec.Meta(gt=0)]
    completion_tokens: _Count
    total_tokens: _Count | None = None
    reasoning_tokens: _Count | None = None
    prompt_tokens_details: _Details | None = None
    # DeepSeek's name for the cached ones.
    prompt_cache_hit_tokens: _Count | None = None
    # Anthropic's names, which LiteLLM passes on.
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None
    completion_tokens_details: _Details | None = None
    output_tokens_details: _Details | None = None

    @property
    def reasoning(self) -> int:
        places = (self, self.completion_tokens_details, self.output_tokens_details)
        return max(place.reasoning_tokens or 0 for place in places if place)

    @property
    def adds_up(self) -> bool:
        parts = self.prompt_tokens + self.completion_tokens
        return not self.total_tokens or self.total_tokens >= parts

    @property
    def output(self) -> int:
        """OpenAI counts reasoning within the completion; xAI and Gemini count it beside."""
        beside = (self.total_tokens or 0) - self.prompt_tokens - self.completion_tokens
        if beside > 0:
            return self.completion_tokens + beside
        if self.reasoning > self.completion_tokens:
            return self.completion_tokens + self.reasoning
        return self.completion_tokens

    def usage(self, model: str | None) -> Usage:
        details = self.prompt_tokens_details or _Details()
        reads = (details.cached_tokens, self.prompt_cache_hit_tokens, self.cache_read_input_tokens)
        created = self.cache_creation_input_tokens
        writes = (details.cache_write_tokens, details.cache_creation_tokens, created)
        read, written = max(n or 0 for n in reads), max(n or 0 for n in writes)
        sent = self.prompt_tokens
        if created and read + written > sent:
            # Some versions of LiteLLM leave the writes out of the prompt, as Anthropic does.
            sent += written
        # A token that is said to be both counts as written, which costs more.
        written = min(written, sent)
        return Usage(sent, self.output, model, min(read, sent - written), written)


class _MessageCounts(msgspec.Struct):
    """Anthropic's counts, whose `input_tokens` leaves out the cache's reads and writes."""

    input_tokens: _Count
    output_tokens: _Count
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None
    iterations: "list[_MessageCounts] | None" = None
    # Only an iteration has these.
    type: str | None = None
    model: str | None = None

    def usages(self, model: str | None) -> list[Usage]:
        """The top counts repeat those of the `message` iterations, and leave out all others."""
        steps = self.iterations or []
        if not any(step.type in ("message", "fallback_message") for step in steps):
            steps = [self, *steps]
        by_model: dict[str | None, list[Usage]] = {}
        for step in steps:
            read, written = step.cache_read_input_tokens or 0, step.cache_creation_input_tokens or 0
            sent = step.input_tokens + read + written
            usage = Usage(sent, step.output_tokens, step.model or model, read, written)
            by_model.setdefault(usage.model, []).append(usage)
        totals = [Usage.total(usages) for usages in by_model.values()]
        return totals if any(total.input_tokens for total in totals) else []


class _Upstream(msgspec.Struct):
    upstream_inference_cost: _Money | None = None


class _Charge(msgspec.Struct):
    cost: _Money
    cost_details: _Upstream | None = None
    is_byok: bool | None = None


def usages_in(route: str, counts: dict[str, Any], model: str | None) -> list[Usage]:
    """One for each model billed, or none if the counts are missing, partial, malformed or zero."""
    if route.startswith("responses"):
        counts = {_CHAT_NAMES.get(name, name): count for name, count in counts.items()}
    elif route == "embeddings":
        counts = {"prompt_tokens": counts.get("total_tokens"), "completion_tokens": 0} | counts
    try:
        if route == "messages":
            return msgspec.convert(counts, _MessageCounts).usages(model)
        chat = msgspec.convert(counts, _ChatCounts)
    except (msgspec.ValidationError, ValueError, RecursionError):
        return []
    return [chat.usage(model)] if chat.adds_up else []


def cost_in(counts: dict[str, Any]) -> float | None:
    """What the server says that the call costs, if it does."""
    try:
        charge = msgspec.convert(counts, _Charge)
    except (msgspec.ValidationError, ValueError):
        return None
    # With the user's own key, OpenRouter's `cost` is only its fee. Otherwise it is the whole.
    if charge.is_byok is False or charge.cost_details is None:
        return charge.cost
    return charge.cost + (charge.cost_details.upstream_inference_cost or 0)
