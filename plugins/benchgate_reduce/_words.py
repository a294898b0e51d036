"""Where words and numbers begin and end, in the output of tools."""

import re
from functools import lru_cache

# Scripts in which no space need end a word: Thai, Lao, Tibetan, Burmese, Khmer, and those of
# China, Japan and Korea.
_UNSPACED = (
    r"\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7ff\uf900-\ufaff"
    r"\uff66-\uffdc\U00020000-\U0003ffff"
)
# Accents and Indic vowel signs, which `\w` leaves out.
_MARKS = r"\u0300-\u036f\u0900-\u0963\u0980-\u0dff"
_LETTER = re.compile(rf"[^\W{_UNSPACED}]|[{_MARKS}]")
# Matched against a shape: `a` is a letter or an underscore, `0` a digit, and `|` the place.
_WITHIN_WORD = re.compile(
    r"""
      [a0]\|[a0]            # 14|5
    | [a0]\|[.-][a0]        # 14|.5, cart.py|.bak, test|-2
    | (?<![a.])\.\|0        # 14.|5, but neither java.lang.|Error nor wait...|5
    | 0(\|,|,\|)000(?!0)    # 1|,000
    | (?<![0-])-\|0         # -|5
    | [a0]-0+-\|0           # 2024-01-|05
    | a0*-\|[a0]            # my-|cart, but not after a line number of grep, as in 7-|cart
    """,
    re.VERBOSE,
)
_CONTEXT = 6


def within_word(text: str, place: int) -> bool:
    """Whether to cut `text` before the index `place` would split a word or a number."""
    before = text[max(place - _CONTEXT, 0) : place]
    return _joined(before, text[place : place + _CONTEXT])


@lru_cache(maxsize=4096)
def _joined(before: str, after: str) -> bool:
    shape = "".join([*map(_kind, before), "|", *map(_kind, after)])
    return bool(_WITHIN_WORD.search(shape))


def _kind(character: str) -> str:
    if character.isdecimal():
        return "0"
    if _LETTER.match(character):
        return "a"
    if character == "\N{MINUS SIGN}":
        return "-"
    return character if character in ".,-" else " "
