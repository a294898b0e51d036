"""A reply as text, and back, such that a scorer cannot tell a replay from the first."""

import ast
import json
from typing import Any

from attrs import asdict

from benchgate import Reply, Usage
from benchgate.text import redact

_PLAIN = (str, bytes, int, float, bool, type(None))


def encoded(reply: Reply) -> str | None:
    """None for one that is more than plain data, or that holds a secret."""
    try:
        value = as_literal(reply.value)
        # Text is nearly all, and is the quickest to read as it is.
        stored = {"text": value} if type(value) is str else {"literal": repr(value)}
        if "literal" in stored:
            ast.literal_eval(stored["literal"])
        costs = {name: float(cost) for name, cost in reply.costs.items()}
    except (TypeError, ValueError, SyntaxError, RecursionError, MemoryError):
        return None
    if any(redact(text) != text for text in (*stored.values(), reply.stderr)):
        return None
    usage = asdict(reply.usage) if reply.usage else None
    rest = {"usage": usage, "exit_code": reply.exit_code, "stderr": reply.stderr, "costs": costs}
    return json.dumps(stored | rest)


def as_literal(value: Any) -> Any:
    """Raises `TypeError` unless Python can write it as a literal. NumPy's scalars become plain."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind in (list, tuple):
        return kind(map(as_literal, value))
    if kind is dict:
        return {as_literal(key): as_literal(item) for key, item in value.items()}
    if kind.__module__ == "numpy" and not value.shape:
        return as_literal(value.item())
    raise TypeError(kind.__name__)


def decoded(text: str) -> Reply:
    stored = json.loads(text)
    value = stored["text"] if "text" in stored else ast.literal_eval(stored["literal"])
    usage = Usage(**stored["usage"]) if stored["usage"] else None
    return Reply(value, usage, stored["exit_code"], stored["stderr"], costs=stored["costs"])
