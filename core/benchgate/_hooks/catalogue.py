"""What the plugins register for one hook, by name."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from .._errors import BadInput
from .._failures import explain
from ..text import unknown

T = TypeVar("T")


class Lazy(NamedTuple):
    """What a hook may list in place of a class or a command, to have it imported only if needed.

    `target` is written `package.module:name`, or `.module:name` from a package's `__init__.py`.
    A command's `summary` is its line in `--help`.
    """

    name: str
    target: str
    summary: str = ""


class Catalogue(Mapping[str, T]):
    """Things of one kind, each a subclass of `base`. What cannot be loaded goes to `broken`."""

    def __init__(self, kind: str, base: type | None, broken: dict[str, str]) -> None:
        self.kind, self._base, self._broken = kind, base, broken
        self.listed: dict[str, T | Lazy] = {}
        self._owners: dict[str, str] = {}
        self._packages: dict[str, str] = {}

    def add(self, things: list[Any], owner: str, package: str) -> None:
        """Raises `BadInput` if a name is taken."""
        try:
            names = list(map(self._name_of, things))
        except Exception as error:
            self._broken[owner] = explain(error)
            return
        for name, thing in zip(names, things, strict=True):
            if name in self.listed:
                raise BadInput(
                    f"the {self.kind} {name!r} is claimed by both {self._owners[name]} and "
                    f"{owner}; uninstall or rename one"
                )
            self.listed[name], self._owners[name] = thing, owner
            self._packages[name] = package

    def _name_of(self, thing: Any) -> str:
        name, base = str(thing.name), self._base
        if isinstance(thing, Lazy) or base is None:
            return name
        if not (isinstance(thing, type) and issubclass(thing, base)):
            package = base.__module__.partition(".")[0]
            raise TypeError(f"{name} must be a subclass of {package}.{base.__name__}")
        suite = getattr(thing, "suite", None) if self.kind == "rule" else None
        return name_within(suite, name) if suite else name

    def __getitem__(self, name: str) -> T:
        if not isinstance(found := self.listed[name], Lazy):
            return found
        try:
            module, _, member = found.target.partition(":")
            thing: T = getattr(import_module(module, self._packages[name]), member)
            if self._name_of(thing) != name:
                raise TypeError(f"{found.target} is not called {name}")
        except (Exception, SystemExit) as error:
            self._broken[self._owners[name]] = explain(error)
            del self.listed[name]
            raise KeyError(name) from None
        self.listed[name] = thing
        return thing

    def __iter__(self) -> Iterator[str]:
        """This loads them all."""
        return iter([name for name in list(self.listed) if name in self])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def named(self, name: str) -> T:
        if name not in self:
            raise BadInput(unknown(self.kind, name, self.listed) + trouble_with(self._broken))
        return self[name]


def name_within(suite: str, rule: str) -> str:
    """How a rule that is one suite's own is listed."""
    return f"{rule} ({suite})"


def trouble_with(broken: Mapping[str, str]) -> str:
    return "".join(f" The plugin {name} is broken: {why}." for name, why in broken.items())
