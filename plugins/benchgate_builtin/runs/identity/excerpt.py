"""The statements that one class or function rests on, in its own module and the project's others.

A subject may live in the same files as its scorer, so a scorer cannot be known by whole files.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchgate import digest
from benchgate_builtin.subjects import source_at

from .imports import Import, imports_in, is_installed, parsed, reached_from
from .local import is_ours

# Members of a suite that decide no case's result.
_NOT_SCORING = {"baselines", "rules", "everyday", "guards", "timeout", "metrics", "sections"}
_ALL = "*"


class _Use(NamedTuple):
    file: Path
    name: str


class Excerpt:
    """`statements` has each one with its file. Comments, docstrings and layout are left out."""

    def __init__(self, file: Path, name: str) -> None:
        self.statements: list[tuple[Path, ast.stmt]] = []
        self._modules = {file: _statements(file, name)}
        self._shapes: set[str] = set()
        reached_from([_Use(file, name)], self._follow)

    @property
    def digest(self) -> str:
        # In their order, which matters where two of them set one name.
        files = sorted(self._modules, key=lambda file: file.parts[::-1])
        shapes = (_shape(statement) for file in files for statement in self._modules[file])
        in_order = [shape for shape in shapes if shape in self._shapes]
        return digest(*in_order, *sorted(self._shapes - set(in_order)))

    def _follow(self, use: _Use) -> Iterator[_Use]:
        """Take the statements that decide what a name stands for, and yield the names they use."""
        if use.file not in self._modules:
            self._modules[use.file] = _statements(use.file, None)
        for statement in self._modules[use.file]:
            if not _concerns(statement, use.name):
                continue
            self.statements.append((use.file, statement))
            imports = list(imports_in(statement))
            if isinstance(statement, ast.Import | ast.ImportFrom):
                imports = [each for each in imports if _may_bind(each, use.name)]
                self._shapes.add(repr([each[:3] for each in imports]))
            else:
                self._shapes.add(_shape(statement))
            yield from (_Use(use.file, name) for name in sorted(_used(statement)))
            for each in imports:
                yield from _imported(each, use)


def _may_bind(imported: Import, name: str) -> bool:
    return _ALL in (name, imported.name) or name == imported.binds


def _imported(imported: Import, use: _Use) -> Iterator[_Use]:
    """What an import brings in of the project's own modules."""
    package = imported.dotted.partition(".")[0]
    if package in sys.stdlib_module_names or is_ours(package):
        return
    files: dict[str | None, Path | None] = {}
    for module, found in imported.modules(use.file, [use.file.parent, *map(Path, sys.path)]):
        files.setdefault(module, _as_imported(module, found))
    if imported.level:
        # As in `from . import name`.
        files[None] = source_at(use.file.parents[imported.level - 1])
    name = use.name if imported.name == _ALL else imported.name
    for file, wanted in ((files.get(imported.module), name), (files.get(imported.dotted), _ALL)):
        if file and not is_installed(file):
            yield _Use(file, wanted)


def _as_imported(module: str, file: Path) -> Path:
    """An import hook may have led Python to another copy."""
    loaded = getattr(sys.modules.get(module), "__file__", None)
    return Path(loaded if loaded and loaded.endswith(file.name) else file).resolve()


def _statements(path: Path, suite: str | None) -> list[ast.stmt]:
    module = parsed(path)
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [each for each in node.body if not _is_docstring(each)]
        if isinstance(node, ast.ClassDef) and node.name == suite:
            node.body = [each for each in node.body if not _bound(each) & _NOT_SCORING]
    return [each for each in module.body if not _is_script(each)]


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_script(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in _used(statement.test)


def _used(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        return {statement.name}
    if isinstance(statement, ast.Assign):
        return {name for target in statement.targets for name in _used(target)}
    if isinstance(statement, ast.AnnAssign | ast.AugAssign):
        return _used(statement.target)
    return set()


def _concerns(statement: ast.stmt, name: str) -> bool:
    """Whether it may decide what the name stands for."""
    if name == _ALL or name in _bound(statement):
        return True
    if isinstance(statement, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        # As `@registry.add` does. `@benchgate.hookimpl` registers nothing that a scorer uses.
        marks = [mark for mark in statement.decorator_list if "hookimpl" not in ast.unparse(mark)]
        return any(name in _used(mark) for mark in marks)
    if _bound(statement):
        return False
    inner = (each for each in ast.walk(statement) if isinstance(each, ast.stmt))
    if any(name in _bound(each) for each in inner):
        return True
    is_imported = any(_may_bind(each, name) for each in imports_in(statement))
    return is_imported or name in _used(statement)


def _shape(node: object) -> str:
    """Like `ast.dump`, without the empty fields by which versions of Python differ."""
    if isinstance(node, list):
        return f"[{','.join(map(_shape, node))}]"
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return repr(node)
    filled = [(name, value) for name, value in ast.iter_fields(node) if value not in (None, [])]
    return f"{type(node).__name__}({','.join(f'{name}={_shape(value)}' for name, value in filled)})"
