"""What was said to a model and by it, for a person to read."""

from typing import Any

_LONGEST = 2**21


class Transcript:
    def __init__(self) -> None:
        self._entries: list[str] = []
        self._length = 0
        self._history: list[Any] = []

    def asked(self, body: dict[str, Any]) -> None:
        """Each request repeats the conversation, so only what is new is written."""
        from .replies import words_of

        turns = body.get("messages") or body.get("input") or body.get("prompt") or []
        turns = turns if isinstance(turns, list) else [turns]
        if system := body.get("system") or body.get("instructions"):
            turns = [{"role": "system", "content": system}, *turns]
        pairs = enumerate(zip(turns, self._history, strict=False))
        known = next((n for n, (one, other) in pairs if one != other), len(self._history))
        goes_on = 0 < known == len(self._history) < len(turns)
        self._history = turns
        for turn in turns[known:]:
            role = turn.get("role") or turn.get("type") if isinstance(turn, dict) else "user"
            # The model's own turns were written as they came.
            if not goes_on or role not in ("assistant", "function_call", "reasoning"):
                self.write(str(role), words_of(turn))

    def write(self, speaker: str, text: str) -> None:
        if self._length < _LONGEST:
            self._entries.append(f"--- {speaker}\n{text[:_LONGEST]}")
            self._length += len(text)
            if self._length >= _LONGEST:
                self._entries.append("--- the rest is left out")

    def __str__(self) -> str:
        return "\n\n".join(self._entries)
