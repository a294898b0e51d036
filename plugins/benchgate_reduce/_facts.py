"""Whether a fact is in a text, colour codes and runs of white space aside."""

import re
from collections.abc import Iterable
from functools import cache

# Colours and cursor moves; titles and links; the choice of a character set.
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-B])")


def without_colour(text: str) -> str:
    return _ESCAPE.sub("", text)


def normalised(text: str) -> str:
    return " ".join(without_colour(text).split())


def missing(facts: Iterable[str], text: str) -> list[str]:
    # Normalising a whole log costs more than counting its tokens, so try its likeliest line first.
    whole = cache(lambda: normalised(text))
    return [
        fact
        for fact in facts
        if normalised(fact) not in normalised(_lines_around(fact, text))
        and normalised(fact) not in whole()
    ]


def _lines_around(fact: str, text: str) -> str:
    if (start := text.rfind(fact)) < 0:
        return ""
    end = text.find("\n", start + len(fact))
    return text[text.rfind("\n", 0, start) + 1 : None if end < 0 else end]
