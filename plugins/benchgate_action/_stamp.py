"""Which run a comment is of. It is hidden in the comment's first line, for later runs to read."""

import json
from typing import Self

from attrs import asdict, frozen

from benchgate import structure


@frozen
class Stamp:
    # The action's input `name`.
    name: str
    commit: str
    base: str
    started: float
    # The label that waives relabelled cases, if the team has named one.
    label: str = ""
    is_labelled: bool = False
    # Who put the label on this very commit.
    waived_by: str | None = None

    @classmethod
    def loads(cls, text: str) -> Self:
        stamp: Self = structure(json.loads(text), cls)
        return stamp

    def dumps(self) -> str:
        """On one line, and with no `>`, which could end an HTML comment."""
        return json.dumps(asdict(self)).replace(">", r"\u003e")

    @property
    def marker(self) -> str:
        return f"<!-- benchgate {self.dumps()} -->"

    @classmethod
    def of_comment(cls, body: str) -> Self | None:
        first = body.partition("\n")[0].rstrip()
        if not first.startswith("<!-- benchgate "):
            return None
        try:
            return cls.loads(first.removeprefix("<!-- benchgate ").removesuffix(" -->"))
        except ValueError:
            return None
