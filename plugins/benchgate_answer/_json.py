"""The scorer for answers that are JSON."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from attrs import frozen

from benchgate import BadInput, Source, unique_keys
from benchgate.text import quoted

from ._scorer import Answered, Grade, Scorer

_FENCED = re.compile(r"```(?:json)?\s(.*)```", re.DOTALL | re.IGNORECASE)


def json_in(text: str) -> Any:
    """The whole text as JSON, within a code fence or not. Raises `ValueError` if it is none."""
    fenced = _FENCED.fullmatch(text := text.strip())
    try:
        return json.loads(
            fenced[1] if fenced else text, object_pairs_hook=unique_keys, parse_constant=_refuse
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no JSON")


@frozen
class Json(Scorer):
    """It is JSON that equals the expected value; or with `schema`, that meets that file's."""

    name = "json"

    schema: Path | None = None

    def __attrs_post_init__(self) -> None:
        if self.schema:
            _validator(self.schema, Source(self.schema).text)

    @property
    def needs_expected(self) -> bool:  # type: ignore[override]
        return self.schema is None

    def parse(self, cell: Any) -> list[Any]:
        """A list is one answer here, and not several."""
        if not isinstance(cell, str):
            return [json.loads(json.dumps(cell))]
        try:
            return [json_in(cell)]
        except ValueError as error:
            raise BadInput(f"{quoted(cell)} is not JSON: {error}") from None

    def grade(self, answer: Answered) -> Grade:
        try:
            found = json_in(answer.text)
        except ValueError:
            return Grade(False, "it is not JSON")
        if self.schema is None:
            return Grade(_are_equal(found, answer.expected[0]))
        validator = _validator(self.schema, Source(self.schema).text)
        if (error := next(validator.iter_errors(found), None)) is None:
            return Grade(True)
        return Grade(False, f"{error.json_path} fails `{error.validator}`")


def _are_equal(one: Any, other: Any) -> bool:
    """As JSON sees it: 1 is 1.0, and is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_are_equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_are_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


@cache
def _validator(file: Path, text: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    try:
        schema = json.loads(text)
        kind = validators.validator_for(schema, Draft202012Validator)
        kind.check_schema(schema)
    except (ValueError, TypeError, SchemaError) as error:
        raise BadInput(f"{file}: is no JSON Schema: {str(error).splitlines()[0]}") from None
    # With a registry of its own, it fetches nothing that a `$ref` names.
    return kind(schema, registry=Registry())
