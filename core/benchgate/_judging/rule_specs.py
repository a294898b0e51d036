"""From `[NUMBER:]NAME[=VALUE]` to a rule."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from .._errors import BadInput, Refused, blamed_on
from .._hooks.catalogue import name_within
from .._hooks.number_rules import NumberRule
from .._hooks.registry import plugins
from .._hooks.rule import Rule
from .._records.measures import Measures
from ..text import quoted


class _Parts(NamedTuple):
    measure: str | None
    name: str
    value: str | None

    @classmethod
    def of(cls, spec: str) -> Self:
        head, equals, value = spec.partition("=")
        if head.strip().lower() in plugins().rules:
            measure, name = "", head
        else:
            measure, _, name = head.rpartition(":")
        return cls(measure.strip() or None, name.strip().lower(), value.strip() if equals else None)


def kind_of(spec: str, suite: str) -> type[Rule] | None:
    """The suite's own rule of that name, or the common one. The rule `pNN` answers to `p95`."""
    measure, name, _ = _Parts.of(spec)
    rules = plugins().rules
    own = None if measure else rules.get(name_within(suite, name))
    return own or rules.get(name) or rules.get(re.sub(r"[\d.]+$", "NN", name))


def rule_of(spec: str, measures: Measures) -> Rule:
    measure, name, value = _Parts.of(spec)
    kind = kind_of(spec, measures.suite) or plugins().rules.named(name)
    with blamed_on(f"rule {quoted(spec)}"):
        if issubclass(kind, NumberRule):
            return kind(value, measure, measures, name)
        if measure is not None:
            raise BadInput(f"{name} takes only passes, so leave out {quoted(measure + ':')}")
        return kind(value)


def required_rules(specs: Iterable[str], measures: Measures) -> list[Rule]:
    """The rules that a scorecard names. A missing plugin must not switch one off."""
    unique = dict.fromkeys(specs)
    for spec in unique:
        if kind_of(spec, measures.suite) is None:
            finding = f"the scorecard needs the rule {quoted(spec)}, which is not installed."
            raise Refused(finding, advice=f"Install the plugin of its suite.{plugins().trouble}")
    return [rule_of(spec, measures) for spec in unique]
