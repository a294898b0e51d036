"""What a reply says, and what it is billed for: in any of the three APIs, whole or streamed."""

import json
from itertools import islice
from typing import Any

from benchgate import BadInput, Usage

from .usage import usage_in


class Heard:
    """Takes a whole body, or a stream's events in turn."""

    def __init__(self, route: str, asked_for: str | None) -> None:
        self._route, self._model = route, asked_for
        self._counts: dict[str, Any] = {}
        self._parts: list[str] = []
        self.id: str | None = None
        self.failure: str | None = None
        # Whether a stream came to its proper end.
        self.is_whole = False

    def take(self, data: dict[str, Any]) -> None:
        kind = data.get("type")
        inner = data.get("message") or data.get("response") or data
        inner = inner if isinstance(inner, dict) else data
        self._model, self.id = inner.get("model") or self._model, inner.get("id") or self.id
        # Anthropic's later events repeat or raise the counts of the first.
        if isinstance(counts := inner.get("usage"), dict):
            self._counts |= {key: count for key, count in counts.items() if count is not None}
        if kind == "message_start":
            # That is only the first token's.
            self._counts.pop("output_tokens", None)
        if error := inner.get("error") or (kind == "error" and data):
            self.failure = str(error.get("message") if isinstance(error, dict) else error)
        choices = [each for each in data.get("choices") or () if isinstance(each, dict)]
        is_last = kind in ("message_stop", "response.completed", "response.incomplete")
        self.is_whole |= is_last or any(choice.get("finish_reason") for choice in choices)
        self._parts += map(words_of, choices)
        if kind in ("content_block_start", "content_block_delta"):
            self._parts.append(words_of(data.get("content_block") or data.get("delta")))
        elif kind != "message_start" and (inner is data or is_last):
            self._parts.append(words_of(inner.get("content") or inner.get("output")))

    def has_just_said(self, words: str) -> bool:
        """Whether these are in its latest parts, even if each of those has only one letter."""
        latest = islice(filter(None, reversed(self._parts)), len(words))
        return words in "".join(reversed(list(latest)))

    @property
    def text(self) -> str:
        return "".join(self._parts)

    @property
    def model(self) -> str | None:
        """The one that answered, or else the one that was asked for."""
        return str(self._model) if self._model else None

    @property
    def cost(self) -> float | None:
        """What the server says that it charges, if it does."""
        return None

    @property
    def usage(self) -> Usage | None:
        """None if the counts are missing, partial or zero."""
        counts, model = self._counts, str(self._model) if self._model else None
        if self._route.endswith("completions"):
            return usage_in({"usage": counts, "model": model})
        try:
            cached = (counts.get("input_tokens_details") or {}).get("cached_tokens") or 0
            sent = counts["input_tokens"]
            if self._route == "messages":
                # Here `input_tokens` leaves out what was read from the cache, or written to it.
                cached = counts.get("cache_read_input_tokens", 0)
                sent += cached + counts.get("cache_creation_input_tokens", 0)
            return Usage(sent, counts["output_tokens"], model, cached) if sent else None
        except (KeyError, TypeError, AttributeError, BadInput):
            return None


_WORDS = (
    *("message", "delta", "content", "text", "thinking", "summary", "tool_calls", "function"),
    *("name", "arguments", "input", "partial_json", "output"),
)


def words_of(part: Any) -> str:
    """The text within a message or a part of one, with its calls of tools."""
    if isinstance(part, list):
        return "".join(map(words_of, part))
    if not isinstance(part, dict):
        return part if isinstance(part, str) else ""
    found = []
    for key in (key for key in _WORDS if part.get(key)):
        if key == "name":
            found.append(f"\n[{part[key]}] ")
        elif key == "input" and isinstance(part[key], dict):
            found.append(json.dumps(part[key], ensure_ascii=False))
        else:
            found.append(words_of(part[key]))
    return "".join(found)
