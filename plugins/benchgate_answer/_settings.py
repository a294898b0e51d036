"""From the settings `scorer` and `scores` to scorers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from benchgate import BadInput, blamed_on, configure, plugins, units
from benchgate.text import quoted

from ._scorer import Scorer

# A table needs no `name` if it has one of these options.
_IMPLIED = {"rubric": "rubric", "schema": "json", "function": "python", "choices": "choice"}


@frozen
class Decider:
    """The scorer that says pass or fail: a grade of `threshold`, or a better one, passes."""

    scorer: Scorer
    threshold: float

    @classmethod
    def of(cls, setting: Any, root: Path) -> "Decider | None":
        if isinstance(setting, str) and setting.strip().lower() == "none":
            return None
        with blamed_on("scorer"):
            options = _as_table(setting)
            given = options.pop("threshold", None)
            scorer = _scorer(options, root)
            threshold = scorer.scale.best if given is None else units.number(given)
            if given is None and options.get("range") is not None:
                raise BadInput("with a range, it needs a `threshold` from which a case passes")
            if not scorer.scale.holds(threshold) or threshold == scorer.scale.worst:
                raise BadInput(f"the threshold must be within {scorer.scale}, and not its worst")
        return cls(scorer, threshold)

    def passes(self, value: float) -> bool:
        scale = self.scorer.scale
        return value >= self.threshold if scale.best > scale.worst else value <= self.threshold


def scores_of(setting: Any, root: Path) -> dict[str, Scorer]:
    """From a table by name, or from a list of scorers that each go by their own."""
    if isinstance(setting, str):
        setting = [name.strip() for name in setting.split(",") if name.strip()]
    if isinstance(setting, list | tuple) and all(isinstance(each, str) for each in setting):
        setting = {each.rpartition(":")[2]: each for each in setting}
    if not isinstance(setting, Mapping):
        raise BadInput(f"scores: expected a table or a list of scorers, not {quoted(setting)}")
    scorers = {}
    for name, each in setting.items():
        with blamed_on(f"scores.{name}"):
            if not name.isidentifier() or name in ("passes", "passed", "cost", "seconds", "tokens"):
                raise BadInput("a score needs a plain name of its own")
            scorers[name] = _scorer(_as_table(each), root)
    return scorers


def _as_table(setting: Any) -> dict[str, Any]:
    if isinstance(setting, str):
        return {"function": setting} if ":" in setting else {"name": setting}
    if not isinstance(setting, Mapping):
        raise BadInput(f"expected a scorer's name, or a table, not {quoted(setting)}")
    return dict(setting)


def _scorer(options: dict[str, Any], root: Path) -> Scorer:
    implied = next((name for key, name in _IMPLIED.items() if key in options), None)
    if (name := options.pop("name", implied)) is None:
        raise BadInput("the table needs a `name`, a `rubric`, a `schema` or a `function`")
    kind = plugins().collect("scorer", Scorer).named(str(name).strip().lower())
    scorer: Scorer = configure(kind, options, root)
    return scorer
