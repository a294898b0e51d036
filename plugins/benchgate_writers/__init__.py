"""Verdicts and scorecards as text and as JSON."""

from benchgate import Writer, hookimpl


@hookimpl
def benchgate_writers() -> list[type[Writer]]:
    from ._json import JsonWriter
    from ._text import TextWriter

    return [TextWriter, JsonWriter]
