"""Python tests, fixtures and helpers, through `ast`."""

import ast
import warnings
from collections.abc import Iterator

from benchgate import digest

from ._units import Unit, Unparsable

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
_SWITCHES = {"pytestmark", "__test__", "pytest_plugins", "__unittest_skip__"}
_AMBIENT = ("setup", "teardown", "asyncsetup", "asyncteardown", "pytest_", "load_tests")


def parsed(text: str) -> ast.Module:
    """Without docstrings, which are comments."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unparsable from None
    for node in ast.walk(module):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            del node.body[0]
    return module


def python_units(text: str, found_by: frozenset[str]) -> list[Unit]:
    module = parsed(text)
    return list(_File(text, module, found_by).units(module.body, (), []))


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _subject(statement: ast.stmt) -> set[str]:
    """The names that a statement sets, deletes or calls a method of."""
    match statement:
        case ast.Assign(targets=targets) | ast.Delete(targets=targets):
            return set().union(*map(_names, targets))
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return _names(target)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
            return _names(owner)
    return set()


def _is_switch(statement: ast.stmt) -> bool:
    """Whether it can turn off every test beside it."""
    if _subject(statement) & _SWITCHES:
        return True
    if isinstance(statement, _FUNCTIONS):
        return statement.name in ("__init__", "__new__")
    inner = [] if isinstance(statement, ast.ClassDef) else list(_outside_definitions(statement))
    called = (ast.unparse(node.func).lower() for node in inner if isinstance(node, ast.Call))
    stops = any(name.endswith(("skip", "exit", "skiptest")) for name in called)
    return stops and not (
        isinstance(statement, _ASSIGNMENTS) and ".mark." in ast.unparse(statement)
    )


def _outside_definitions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _DEFINITIONS):
            yield from _outside_definitions(child)


def _is_test_class(node: ast.ClassDef) -> bool:
    return node.name.startswith("Test") or any("Test" in ast.unparse(base) for base in node.bases)


class _File:
    def __init__(self, text: str, module: ast.Module, found_by: frozenset[str]) -> None:
        self._lines, self._found_by = text.split("\n"), found_by
        # The statements that give each module-level constant its value, or undo a test.
        self._setters: dict[str, list[ast.stmt]] = {}
        for statement in module.body:
            if not isinstance(statement, ast.Expr) or _subject(statement) <= self._setters.keys():
                for name in _subject(statement):
                    self._setters.setdefault(name, []).append(statement)
        # A definition that hides an import stands in for the code under test.
        imports = (s for s in module.body if isinstance(s, ast.Import | ast.ImportFrom))
        imported = {alias.asname or alias.name for s in imports for alias in s.names}
        for statement in module.body:
            if isinstance(statement, _DEFINITIONS) and statement.name in imported:
                self._setters.setdefault(statement.name, []).append(statement)
        self._tests_of_class: dict[str, dict[str, ast.stmt]] = {}

    def units(
        self, body: list[ast.stmt], within: tuple[str, ...], around: list[str]
    ) -> Iterator[Unit]:
        """`around` is all that decides whether the tests in `body` run, as source."""
        around = around + [ast.unparse(statement) for statement in body if _is_switch(statement)]
        # A later definition replaces an earlier one of its name, which then never runs.
        last = {node.name: node for node in body if isinstance(node, _DEFINITIONS)}
        for node in body:
            if isinstance(node, _DEFINITIONS) and last[node.name] is not node:
                continue
            if isinstance(node, _FUNCTIONS):
                yield self._function(node, within, around)
            elif isinstance(node, ast.ClassDef):
                members = self._inherited(node) + node.body
                yield from self.units(members, (*within, node.name), around + self._of_class(node))
            elif within and isinstance(node, _ASSIGNMENTS) and not _is_switch(node):
                name = (*within, min(_subject(node), default="?"))
                hides_a_test = name[-1].startswith("test")
                yield Unit(name, ast.dump(node), ast.unparse(node), False, hides_a_test)
            else:
                for header, block in _blocks(node):
                    yield from self.units(block, within, [*around, header])

    def _inherited(self, node: ast.ClassDef) -> list[ast.stmt]:
        """The tests of this file's earlier classes that run again in this one."""
        tests: dict[str, ast.stmt] = {}
        for base in reversed(node.bases):
            tests |= self._tests_of_class.get(ast.unparse(base), {})
        own = (s for s in node.body if isinstance(s, _FUNCTIONS) and s.name.startswith("test"))
        self._tests_of_class[node.name] = tests | {test.name: test for test in own}
        return list(tests.values())

    def _of_class(self, node: ast.ClassDef) -> list[str]:
        marks = [f"@{ast.unparse(decorator)}" for decorator in node.decorator_list]
        bases = [f"class (..., {name})" for b in node.bases if (name := ast.unparse(b)) != "object"]
        uses = set().union({node.name}, *map(_names, node.decorator_list))
        collected = [] if _is_test_class(node) else ["# in a class that is not collected"]
        return marks + bases + collected + self._constants(uses)

    def _function(
        self,
        node: ast.FunctionDef | ast.AsyncFunctionDef,
        within: tuple[str, ...],
        around: list[str],
    ) -> Unit:
        decorators = " ".join(map(ast.unparse, node.decorator_list))
        is_test = node.name.startswith("test") and "fixture" not in decorators
        context = (around if is_test else []) + self._constants(_names(node) | {node.name})
        first = min(each.lineno for each in (node, *node.decorator_list))
        return Unit(
            (*within, node.name),
            digest(*context, ast.dump(node)),
            "\n".join([*context, *self._lines[first - 1 : node.end_lineno]]),
            is_test,
            ambient=not is_test
            and ("autouse" in decorators or node.name.lower().startswith(_AMBIENT)),
            found_by=self._found_by if is_test else frozenset(),
        )

    def _constants(self, names: set[str]) -> list[str]:
        """The module's constants that these names lead to, such as a list of parameters."""
        seen: set[str] = set()
        while names := (names & self._setters.keys()) - seen:
            seen |= names
            names = set().union(*(_names(s) for name in names for s in self._setters[name]))
        return [ast.unparse(s) for name in sorted(seen) for s in self._setters[name]]


def _blocks(node: ast.stmt) -> Iterator[tuple[str, list[ast.stmt]]]:
    """The blocks of an `if`, `try`, `with` or loop, each with its heading."""
    for part in ("body", "orelse", "finalbody"):
        if block := getattr(node, part, None):
            heading = ast.unparse(node).partition("\n")[0]
            yield (heading if part == "body" else f"{heading} {part}:"), block
