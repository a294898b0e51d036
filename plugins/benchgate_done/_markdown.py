"""The parts of a Markdown text that matter here."""

import re
from collections.abc import Iterator
from itertools import pairwise

import click
from attrs import define, field
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

from ._markers import ANY_MARKER, BULLET, lines_of

_CHECK_BOX = re.compile(r"^\[[ xX]\]\s*")


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only a comment hides what it holds. Any other HTML may hold a list, or a fence."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    # When silent, it is only asked whether the line ends a paragraph.
    return (is_comment or silent) and html_block(state, start, end, silent)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 100})
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "reference", "blockquote"]})
    return parser


_PARSER = _parser()
_INDENTED_PARSER = _parser().disable("code")


@define
class _Block:
    kind: str
    lines: list[str] = field(factory=list)


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each heading (as `h1` to `h6`), `item`, `paragraph` and `code` block, with its own text."""
    text = click.unstyle(text)
    found = _read(text, _PARSER, ANY_MARKER)
    if sum(block.kind == "item" for block in found) == 1:
        found = _read(text, _PARSER, BULLET)
    for block in found:
        content = "\n".join(block.lines)
        if block.kind != "code":
            content = " ".join(content.split())
        if block.kind == "item":
            content = _CHECK_BOX.sub("", content)
        if content:
            yield block.kind, content


def _read(text: str, parser: MarkdownIt, marker: re.Pattern[str]) -> list[_Block]:
    found: list[_Block] = []
    open_items: list[_Block] = []
    tokens = parser.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "list_item_open":
            open_items.append(_Block("item"))
            found.append(open_items[-1])
        elif token.type == "list_item_close":
            open_items.pop()
        elif token.type == "code_block" and any(map(marker.match, lines_of(token.content))):
            inner = _read(token.content, _INDENTED_PARSER, marker)
            if [block.kind for block in found[-1:] + inner[:1]] == ["paragraph", "paragraph"]:
                # It may be code after all, such as YAML, and then the prose is what is asked.
                found[-1].kind = "item"
            found += inner
        elif token.type in ("fence", "code_block"):
            found.append(_Block("code", [token.content]))
        elif token.type in ("inline", "html_block"):
            content = token.content if token.type == "inline" else token.content.partition("-->")[2]
            is_heading = before is not None and before.type == "heading_open"
            if not open_items:
                found.append(_Block(before.tag if before and is_heading else "paragraph"))
            block = (open_items or found)[-1]
            if before and is_heading and before.markup.startswith("#"):
                # A heading's number makes no item of it.
                block.lines.append(content)
            else:
                found += _fill(block, content, marker)
    return _with_late_texts(found)


def _fill(block: _Block, text: str, marker: re.Pattern[str]) -> list[_Block]:
    """Add the text to the block, up to the first of the items in it, which are returned."""
    items = []
    for line in lines_of(text):
        has_its_marker = block.kind == "item" and not block.lines
        if not has_its_marker and (found := marker.match(line)):
            block, line = _Block("item"), line[found.end() :]
            items.append(block)
        block.lines.append(line)
    return items


def _with_late_texts(found: list[_Block]) -> list[_Block]:
    """After `<li>` and a blank line, the next paragraph is the item."""
    for block, following in pairwise(found):
        if (block.kind, block.lines, following.kind) == ("item", [""], "paragraph"):
            following.kind = "item"
    return found


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+|$", text)))
    return f"{fence}{language}\n{text}\n{fence}"
