"""Verdicts and scorecards as text, JSON, Markdown, JUnit XML and HTML."""

from benchgate import Writer, hookimpl


@hookimpl
def benchgate_writers() -> list[type[Writer]]:
    from ._html import HtmlWriter
    from ._json import JsonWriter
    from ._junit import JUnitWriter
    from ._markdown import MarkdownWriter
    from ._text import TextWriter

    return [TextWriter, JsonWriter, MarkdownWriter, JUnitWriter, HtmlWriter]
