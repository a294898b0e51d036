"""The tokens that a call is billed for, however the server lays them out."""

from typing import Annotated, Any

import msgspec

from benchgate import Usage

_Count = Annotated[int, msgspec.Meta(ge=0)]


class _Details(msgspec.Struct):
    reasoning_tokens: _Count | None = None
    cached_tokens: _Count | None = None


class _Counts(msgspec.Struct):
    prompt_tokens: Annotated[int, msgspec.Meta(gt=0)]
    completion_tokens: _Count
    total_tokens: _Count | None = None
    reasoning_tokens: _Count | None = None
    prompt_tokens_details: _Details | None = None
    # DeepSeek's name for the cached ones.
    prompt_cache_hit_tokens: _Count | None = None
    completion_tokens_details: _Details | None = None
    output_tokens_details: _Details | None = None

    @property
    def reasoning(self) -> int:
        places = (self, self.completion_tokens_details, self.output_tokens_details)
        return max(place.reasoning_tokens or 0 for place in places if place)

    @property
    def cached(self) -> int:
        details = self.prompt_tokens_details or _Details()
        return min(details.cached_tokens or self.prompt_cache_hit_tokens or 0, self.prompt_tokens)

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


def usage_in(body: dict[str, Any]) -> Usage | None:
    """None if the counts are missing, partial, malformed or zero."""
    try:
        counts = msgspec.convert(body.get("usage"), _Counts)
    except msgspec.ValidationError:
        return None
    if not counts.adds_up:
        return None
    model = body.get("model")
    served_by = model if isinstance(model, str) else None
    return Usage(counts.prompt_tokens, counts.output, served_by, counts.cached)
