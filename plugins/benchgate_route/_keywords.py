"""The baseline that teams start with."""

import re

_WORDS = {
    "code": "code function bug script python javascript sql regex compile refactor debug class api",
    "summarize": "summar tl;dr tldr recap gist condense shorten overview brief",
    "extract": "extract pull list parse fields grab",
}


def keywords(text: str) -> tuple[str, float]:
    """The label with the most keywords, or chat. Its confidence is its smoothed share of them."""
    words = re.findall(r"[a-z;]+", text.lower())
    hits = {
        label: sum(word.startswith(tuple(stems.split())) for word in words)
        for label, stems in _WORDS.items()
    }
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] else "chat", (hits[best] + 1) / (sum(hits.values()) + 2)
