"""The parts of a Markdown text that matter here."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

_CHECK_BOX = re.compile(r"^\[[ xX]\]\s*")
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100})


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each heading (as `h1` to `h6`), `item`, `paragraph` and `code` block, with its own text."""
    found: list[tuple[str, list[str]]] = []
    open_items: list[list[str]] = []
    tokens = _PARSER.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "list_item_open":
            open_items.append([])
            found.append(("item", open_items[-1]))
        elif token.type == "list_item_close":
            open_items.pop()
        elif token.type in ("fence", "code_block"):
            found.append(("code", [token.content]))
        elif token.type == "inline" and open_items:
            open_items[-1].append(token.content)
        elif token.type == "inline" and before:
            found.append(
                (before.tag if before.type == "heading_open" else "paragraph", [token.content])
            )
    for kind, parts in found:
        content = parts[0] if kind == "code" else " ".join(" ".join(parts).split())
        if content := _CHECK_BOX.sub("", content) if kind == "item" else content:
            yield kind, content


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+|$", text)))
    return f"{fence}{language}\n{text}\n{fence}"
