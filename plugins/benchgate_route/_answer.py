"""Read what a router said as a label and a confidence."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

from benchgate import SubjectError
from benchgate.text import quoted
from benchgate_tables import canonical, without_point

LABEL_KEYS = ("label", "category", "prediction", "predicted", "predicted_label")
_LINE = re.compile(r"(?P<label>[^\n]*[^\s,;])[ \t,;]+(?P<confidence>[^\s,;]+(?:\s%)?)")
# A softmax can round to just over 1.
_ROUNDING = 1e-6
_LONGEST_LABEL = 200


def parse_answer(answer: Any) -> tuple[str, float] | None:
    """Take a pair, a mapping, either of those as JSON, or a line such as `code 0.9`.

    None, alone or for the label, is an abstention.
    """
    parts = _from_text(answer.strip()) if isinstance(answer, str) else answer
    if isinstance(parts, (tuple, list)) and len(parts) == 2:
        return _answer(*parts)
    if answer is None or (isinstance(answer, dict) and [*answer.values()] == [None]):
        return None
    if isinstance(answer, str) and answer.strip() == "null":
        return None
    if not isinstance(parts, Mapping):
        raise SubjectError(f"expected (label, confidence), not {quoted(answer)}")
    # Nothing else may be there: beside a column `guess`, `label` would be the right answer.
    others = parts.keys() - {"confidence"}
    if len(parts) != 2 or len(others) != 1 or not others <= set(LABEL_KEYS):
        raise SubjectError(f"expected just `label` and `confidence`, not {quoted(list(parts))}")
    label, confidence = parts[others.pop()], parts["confidence"]
    # A table has None as an empty cell. A row that is empty throughout is no answer.
    if isinstance(label, str) and not label:
        if confidence in ("", None):
            raise SubjectError("its row is empty; to abstain, give it a confidence, such as 0")
        _confidence(confidence)
        return None
    return _answer(label, confidence)


def _answer(label: Any, confidence: Any) -> tuple[str, float] | None:
    if label is None:
        return None
    read = _known_label if type(label) is str else _label
    return read(label), _confidence(confidence)


def _from_text(text: str) -> Any:
    if text.startswith(("[", "{")):
        try:
            return json.loads(text)
        except ValueError:
            return None
    line = _LINE.fullmatch(text) if len(text) < 1000 else None
    return line and line.groups()


def _label(label: Any) -> str:
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    if not isinstance(label, (str, Integral)) or not 0 < len(str(label).strip()) <= _LONGEST_LABEL:
        raise SubjectError(f"expected a label, not {quoted(label)}")
    return without_point(canonical(str(label)))


_known_label = lru_cache(maxsize=4096)(_label)


def _confidence(confidence: Any) -> float:
    number = None
    if isinstance(confidence, str):
        text = confidence.strip().replace(",", ".")
        try:
            number = float(text[:-1].strip() + "e-2" if text.endswith("%") else text)
        except ValueError:
            number = None
    elif isinstance(confidence, (float, Real)) and not isinstance(confidence, bool):
        number = float(confidence)
    if number is None or not 0 <= number <= 1 + _ROUNDING:
        raise SubjectError(f"expected a confidence from 0 to 1, not {quoted(confidence)}")
    return min(number, 1.0)
