"""Turn the rules and settings that a user wrote into the ones that the judge applies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Self

from attrs import evolve, frozen

from ._errors import BadInput, Refused, blamed_on
from ._registry import plugins
from ._rule import RowRule, Rule
from .text import quoted, unknown


@frozen
class Policy:
    """The rules that are in force, with their guards, and the settings that they have parsed."""

    rules: tuple[Rule, ...]
    settings: Mapping[str, Any]
    notes: tuple[str, ...]
    # Whether the user named no rule that can give a pass.
    is_default: bool

    @classmethod
    def of(
        cls,
        asked: Sequence[str] | None,
        settings: Mapping[str, Any],
        *,
        defaults: Iterable[str],
        guards: Iterable[str],
    ) -> Self:
        """Raise `BadInput` for the user's mistakes, and `Refused` for a suite's missing rule."""
        policy = cls.without_settings(asked, defaults=defaults, guards=guards)
        return evolve(policy, settings=_parsed(settings, policy.rules))

    @classmethod
    def without_settings(
        cls, asked: Sequence[str] | None, *, defaults: Iterable[str], guards: Iterable[str]
    ) -> Self:
        """The rules alone: those `asked` for or else the `defaults`, and all of their guards."""
        if asked is not None and not asked:
            raise BadInput("the list of rules is empty; name a rule, or leave the list out")
        specs = [asked] if isinstance(asked, str) else dict.fromkeys(asked or ())
        named = [rule_of(spec) for spec in specs]
        for rule in named:
            rule.is_named = True
        deciding = [rule for rule in named if not rule.guard] or _required(defaults)
        if all(rule.guard for rule in deciding):
            raise Refused("the scorecard names no default rule. Give one with --rule.")
        standing = _required([*(guard for rule in deciding for guard in rule.guards), *guards])
        rules = [*deciding, *(rule for rule in named if rule.guard)]
        replaced = {rule.name for rule in named}
        standing = [guard for guard in standing if guard.spec not in (r.spec for r in rules)]
        rules += [guard for guard in standing if guard.name not in replaced]
        notes = tuple(_replacements(standing, named))
        is_default = all(rule.guard for rule in named)
        return cls(tuple(rules), {}, notes, is_default)

    @property
    def row_rules(self) -> list[RowRule]:
        """With any of these, the outcomes are rows, and are not paired."""
        return [rule for rule in self.rules if isinstance(rule, RowRule)]

    @property
    def everyday(self) -> bool:
        """Whether all that is asked is that nothing got worse."""
        return all(rule.everyday for rule in self.rules if not rule.guard)


def _replacements(standing: Sequence[Rule], named: Sequence[Rule]) -> Iterator[str]:
    """A note for each standing guard to which the user gave another budget."""
    for guard, rule in product(standing, named):
        if rule.name == guard.name and rule.spec not in (guard.spec, guard.name):
            default = " budget" if guard.spec == guard.name else f", {guard.spec}"
            yield f"{rule.spec} replaces that guard's default{default}."


def _split(spec: str) -> tuple[str, str | None]:
    name, equals, value = spec.partition("=")
    return name.strip().lower(), value.strip() if equals else None


def is_guard(spec: str) -> bool:
    kind = plugins().rules.get(_split(spec)[0])
    return kind is not None and kind.guard


def rule_of(spec: str) -> Rule:
    name, value = _split(spec)
    kind = plugins().rules.named(name)
    with blamed_on(f"rule {quoted(spec)}"):
        return kind(value)


def _required(specs: Iterable[str]) -> list[Rule]:
    """A missing plugin must not switch a suite's rule off."""
    unique = dict.fromkeys(specs)
    for spec in unique:
        if _split(spec)[0] not in plugins().rules:
            raise Refused(
                f"the scorecard needs the rule {quoted(spec)}, which is not installed. "
                f"Install the plugin of its suite.{plugins().trouble}"
            )
    return [rule_of(spec) for spec in unique]


def _parsed(settings: Mapping[str, Any], rules: Sequence[Rule]) -> dict[str, Any]:
    parsers = {key: parse for rule in rules for key, parse in rule.settings.items()}
    parsed = {}
    for key, value in settings.items():
        if key not in parsers:
            raise BadInput(unknown("setting of these rules", key, parsers))
        with blamed_on(f"setting {key}"):
            parsed[key] = parsers[key](value)
    for rule in rules:
        if absent := [key for key in rule.required_settings if key not in parsed]:
            where = "with --set KEY=VALUE, or in a gate's `judge` table"
            raise BadInput(f"{rule.spec} needs {' and '.join(absent)}; give each {where}")
    return parsed
