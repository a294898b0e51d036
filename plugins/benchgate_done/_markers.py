"""The list items that people see in a text, and Markdown does not."""

import re
from collections.abc import Iterator

_GAP = r"[\s\u200b\u2060\ufeff]"
_BULLETS = (
    rf"[-*+]{_GAP}",
    rf"\d{{1,3}}[.)]{_GAP}",
    # A word processor's symbol fonts are in the private use area.
    r"[•◦‣\u2043∙●○▪▫■□◆◇❖➢➤►▸▶・☐☑☒\ue000-\uf8ff]\ufe0f?",
    # Pasted as plain text, such a bullet may be any sign or letter before a tab.
    r"\S\ufe0f?\t",
)
# One of these alone is more likely an aside, an initial or a wrapped line.
_AMBIGUOUS = (
    rf"[^\w\s\x00-\x7f«»“”„\u2018\u2019€£¥]\ufe0f?{_GAP}",
    rf"(?:\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{2,5}}|[IVX]{{2,5}})[.)]|o(?={_GAP}{{2}})){_GAP}",
    rf"\d{{1,3}}(?:\.\d{{1,3}})+(?:\.{_GAP}|\t|{_GAP}+(?=[A-Z]))",
    r"[\u2460-\u249b]|\uff08?\d{1,3}[\uff09\uff0e\u3001]",
    # With the space left out.
    r"(?:[-\u00b7\u2013]|\d{1,3}[.)])(?=[^\W\d_]{2})",
    r"(?=\[[ xX]\]\s|c\d{1,6}:\s)",
)
BULLET = re.compile(rf"{_GAP}*(?:{'|'.join(_BULLETS)})")
ANY_MARKER = re.compile(rf"{_GAP}*(?:{'|'.join(_BULLETS + _AMBIGUOUS)})")

_BLOCK_TAG = (
    r"</?(?:details|summary|div|p|br|[uod]l|li|d[dt]|table|thead|tbody|t[rdh]|section|article"
    r"|blockquote|center|pre|h[1-6]|html|body)(?:\s[^<>]*)?/?>"
)
# Elsewhere in a line, a tag is what the line speaks of.
_IS_HTML = re.compile(rf"^\s*{_BLOCK_TAG}|</li>|<br\s*/?>{ANY_MARKER.pattern}", re.IGNORECASE)
_TAG_OR_CODE = re.compile(rf"(?P<code>`[^`]*`)|(?P<item><li\b[^<>]*>)|{_BLOCK_TAG}", re.IGNORECASE)
_CODE_SPAN = re.compile(r"```.*?```", re.DOTALL)


def lines_of(text: str) -> Iterator[str]:
    """A paragraph's lines as they are shown, with a dash for each `<li>`."""
    text = _CODE_SPAN.sub(lambda span: " ".join(span[0].split()), text)
    for line in text.splitlines():
        shown = _TAG_OR_CODE.sub(_as_text, line) if _IS_HTML.search(line) else line
        yield from filter(str.strip, shown.splitlines())


def _as_text(found: re.Match[str]) -> str:
    return found["code"] or ("\n- " if found["item"] else "\n")
