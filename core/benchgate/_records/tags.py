"""Tags: text to slice by."""

from .._digest import digest
from ..text import one_line, replacing_surrogates

_LONGEST = 100


def tag_of(cell: object) -> str:
    """A cell as a tag. Of a long one only the start is kept, and a digest."""
    text = replacing_surrogates(str(cell).strip())
    if len(text) <= _LONGEST:
        return text
    return f"{one_line(text[:2000], 30)} {digest(text)[:6]}"
