"""Inspect's logs, as `.eval` archives or as JSON."""

import io
import json
import sys
from collections.abc import Iterator
from typing import Any

from benchgate import BadInput, Outcome, Scorecard, Source, Status, digest, explain
from benchgate.text import one_line

from ._foreign import (
    Foreign,
    choose,
    document,
    require_version,
    scored,
    text,
    threshold,
    unfinished,
)

_LARGEST_MEMBER = 2**28
# Logs pack to about a tenth. Past both of these, an archive is a bomb.
_ALWAYS_FINE, _MOST_PACKED = 2**26, 200
_MOST_PLANNED = 20_000_000
_WORDS = {
    "c": 1,
    "i": 0,
    "n": 0,
    "p": 0.5,
    "yes": 1,
    "no": 0,
    "true": 1,
    "false": 0,
    "1": 1,
    "0": 0,
}
_KEPT = ("id", "epoch", "input", "target", "choices", "scores", "error")


class Inspect(Foreign):
    """Inspect logs, `.eval` or `.json`. Epochs are repeats."""

    name = "inspect"
    choices = ("scorer", "score", "threshold")

    def knows(self, source: Source) -> bool:
        if source.starts_with(b"PK\x03\x04"):
            return b"_journal/" in source.data or b"header.json" in source.data
        return document(source, "eval", "version") is not None

    def convert(self, source: Source) -> Scorecard:
        log = _unpacked(source.data) if source.starts_with(b"PK") else document(source)
        require_version(log["version"], 2)
        about, samples, least = log["eval"], log.get("samples") or [], threshold(source)
        options = {each["name"]: each.get("options") for each in about.get("scorers") or []}
        used = [name for sample in samples for name in sample.get("scores") or ()]
        scorer = choose(source, "scorer", used or options)
        values = [(sample.get("scores") or {}).get(scorer, {}).get("value") for sample in samples]
        parts = [key for value in values if isinstance(value, dict) for key in value]
        part = choose(source, "score", parts) if parts else None
        outcomes = [
            _outcome(sample, value.get(part) if isinstance(value, dict) else value, least)
            for sample, value in zip(samples, values, strict=True)
        ]
        outcomes += _never_ran(log, outcomes)
        task = {"task": about["task"], "task_version": about.get("task_version")}
        scoring = {"scorer": scorer, "options": options.get(scorer), "score": part}
        return self.card(about["model"], outcomes, **task, **scoring, threshold=least)


def _outcome(sample: dict[str, Any], value: Any, least: float | None) -> Outcome:
    name, given = text(sample["id"]), sample["input"]
    # Messages carry ids that are drawn anew in each run.
    said = given if isinstance(given, str) else [[m["role"], m["content"]] for m in given]
    content = digest(said, sample.get("target"), sample.get("choices"))
    detail = one_line(text((sample.get("error") or {}).get("message") or ""))
    if sample.get("error"):
        status = Status.PENDING if detail.startswith("CancelledError") else Status.ERROR
    elif value is None:
        status, detail = Status.ERROR, "it was not scored"
    else:
        number = _WORDS.get(value.lower(), value) if isinstance(value, str) else value
        status = scored(name, number, least)
    return Outcome(name, status, int(sample["epoch"]) - 1, digest=content, detail=detail)


def _never_ran(log: dict[str, Any], outcomes: list[Outcome]) -> Iterator[Outcome]:
    about, seen = log["eval"], {(outcome.id, outcome.repeat) for outcome in outcomes}
    planned, epochs = about["dataset"].get("sample_ids") or [], about["config"].get("epochs") or 1
    if len(planned) * epochs > _MOST_PLANNED:
        raise BadInput(f"plans over {_MOST_PLANNED:,} samples")
    missing = [
        (text(name), n) for name in planned for n in range(epochs) if (text(name), n) not in seen
    ]
    yield from (Outcome(name, Status.PENDING, repeat) for name, repeat in missing)
    status = "invalidated" if log.get("invalidated") else log.get("status", "started")
    if status != "success" and not missing:
        yield unfinished(f"the log's status is {status}")


def _unpacked(data: bytes) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    def member(name: str) -> Any:
        # In small reads, so that a member which lies about its size is found out early.
        with archive.open(name) as file:
            return json.loads(b"".join(iter(lambda: file.read(4096), b"")))

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes, names = [each.file_size for each in archive.infolist()], archive.namelist()
            if max(sizes) > _LARGEST_MEMBER or sum(sizes) > max(
                _ALWAYS_FINE, _MOST_PACKED * len(data)
            ):
                raise BadInput(f"would unpack to {sum(sizes) // 2**20:,} MiB, like a zip bomb")
            # A killed run has only the journal's header.
            log = dict(member("header.json" if "header.json" in names else "_journal/start.json"))
            samples = (member(n) for n in dict.fromkeys(names) if n.startswith("samples/"))
            return log | {"samples": [{key: s.get(key) for key in _KEPT} for s in samples]}
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"is a damaged archive: {explain(error)}") from None
