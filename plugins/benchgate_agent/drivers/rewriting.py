"""Route the comparisons of the hidden tests, and of their helpers, through `watching`."""

import ast
import builtins
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

import pytest

from . import watching

_NAME = "_benchgate_watching"
_EXECUTED = "_benchgate_executed"


def watch_modules_in(folder: str) -> None:
    """From now on, rewrite each module in the folder as it is imported."""
    as_written = SourceFileLoader.source_to_code

    def source_to_code(
        _: SourceFileLoader, data: Any, path: Any, *more: Any, **named: Any
    ) -> CodeType:
        if str(path).startswith(f"{folder}/"):
            return _rewritten(data, path, _Rewriter(str(path).removeprefix(f"{folder}/")))
        return as_written(_, data, path, *more, **named)

    patch = pytest.MonkeyPatch()
    patch.setattr(builtins, _NAME, watching, raising=False)
    patch.setattr(builtins, _EXECUTED, _executed, raising=False)
    patch.setattr(SourceFileLoader, "source_to_code", source_to_code)


def _rewritten(source: Any, path: Any, rewriter: "_Rewriter") -> CodeType:
    tree = ast.fix_missing_locations(rewriter.visit(ast.parse(source, path)))
    return compile(tree, path, "exec", dont_inherit=True)


def _executed(function: Any, source: Any) -> Any:
    """The first argument of `exec`. The text may be the agent's, so no class in it is trusted."""
    if function is exec and isinstance(source, str) and "assert" in source:
        return _rewritten(source, "<string>", _Rewriter("<string>", owns_classes=False))
    return source


def _ours(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(_NAME, ast.Load()), name, ast.Load())


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, *, owns_classes: bool = True) -> None:
        self._file, self._owns_classes = file, owns_classes

    def _through(self, name: str, value: ast.expr) -> ast.expr:
        place = ast.Constant(f"{self._file}:{value.lineno}:{value.col_offset + 1}")
        return ast.copy_location(ast.Call(_ours(name), [place, value], []), value)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            node.left = self._through("Operand", node.left)
            node.comparators = [self._through("Operand", each) for each in node.comparators]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left = self._through("Operand", node.left)
            node.right = self._through("Operand", node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "exec" and node.args:
            node.args[0] = ast.Call(ast.Name(_EXECUTED, ast.Load()), [node.func, node.args[0]], [])
        node.func = self._through("called", node.func)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = self._through("tested", node.test)
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        self.generic_visit(node)
        node.subject = self._through("tested", node.subject)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        """A pattern such as `1 - 2j` may hold no call."""
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        if self._owns_classes:
            node.decorator_list.insert(0, _ours("defined"))
        return node
