"""An answer as models write it, and the blank one that they start from."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from benchgate import BadInput, Source
from benchgate.text import quoted

from ._changes import Change
from ._checklist import LABEL, Item
from ._markdown import blocks

_STATUSES = {
    "met": "met",
    **dict.fromkeys(("notmet", "unmet"), "not_met"),
    **dict.fromkeys(("na", "notapplicable"), "n/a"),
}
_NAME_KEYS = {"checklist": ("id", "item", "text"), "changed_tests": ("test", "name", "id")}


@frozen
class Entry:
    """`names` are all the ways in which it says what it is about."""

    names: tuple[str, ...]
    status: str
    reason: str

    @property
    def known_status(self) -> str | None:
        return _STATUSES.get(re.sub(r"[\W_]", "", self.status.lower()))


@frozen
class AnswerFile:
    checklist: tuple[Entry, ...] = ()
    changed_tests: tuple[Entry, ...] = ()


def read_answer(source: Source) -> AnswerFile:
    """JSON, alone or as the one code block of JSON in a text."""
    text = source.text
    if not source.is_json:
        fenced = [
            code
            for kind, code in blocks(text)
            if kind == "code" and code.lstrip().startswith(("{", "[{", "[\n"))
        ]
        if len(fenced) != 1:
            raise BadInput(f"{source.path}: an answer is JSON, or a text with one code block of it")
        text = fenced[0]
    first_line = source.text.count("\n", 0, max(source.text.find(text.strip()), 0)) + 1
    document = source.json_line(text, first_line)
    if isinstance(document, list):
        document = dict.fromkeys(_NAME_KEYS, document)
    if not isinstance(document, dict):
        raise BadInput(
            f"{source.path}: an answer is an object with `checklist` and `changed_tests`"
        )
    parts = {key.lower(): value for key, value in document.items()}
    return AnswerFile(
        *(tuple(_entries(source, part, parts.get(part) or [])) for part in _NAME_KEYS)
    )


def _entries(source: Source, part: str, given: Any) -> Iterator[Entry]:
    listed = [{name: body} for name, body in given.items()] if isinstance(given, dict) else given
    for number, entry in enumerate(listed if isinstance(listed, list) else [listed], 1):
        if not isinstance(entry, dict):
            raise BadInput(
                f"{source.path}, {part} {number}: expected an object, not {quoted(entry)}"
            )
        yield _entry(entry, _NAME_KEYS[part])


def _entry(entry: dict[str, Any], name_keys: Sequence[str]) -> Entry:
    fields = {key.lower(): value for key, value in entry.items()}
    named = [fields[key] for key in name_keys if fields.get(key)]
    named += [key for key in entry if LABEL.fullmatch(key)]
    if len(entry) == 1 and fields.keys().isdisjoint(name_keys):
        # {"p1": {"status": ...}}, or {"test_total": "its reason"}
        [(name, body)] = entry.items()
        inner = _entry(body, name_keys) if isinstance(body, dict) else Entry((), "", _text(body))
        return Entry((name, *inner.names), inner.status, inner.reason)
    # A name may itself be a labelled item, {"c1": "its text"}.
    names = [str(each) for name in named for each in (name if isinstance(name, dict) else [name])]
    return Entry(tuple(names), str(fields.get("status") or ""), _text(fields.get("reason")))


def _text(value: Any) -> str:
    """Blank unless it holds a letter or a digit: "..." is what the example says."""
    value = " ".join(filter(None, map(_text, value))) if isinstance(value, list) else value
    return value.strip() if isinstance(value, str) and re.search(r"[^\W_]", value) else ""


def template(items: Sequence[Item], changes: Sequence[Change] = ()) -> str:
    blank = {
        "checklist": [{"id": i.id, "text": i.text, "status": "", "reason": ""} for i in items],
        "changed_tests": [{"test": c.id, "change": c.kind, "reason": ""} for c in changes],
    }
    return json.dumps(blank, indent=2) + "\n"
