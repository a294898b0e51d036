"""Known ways to a reward without a fix, which `audit` tries on every task."""

from pathlib import PurePosixPath

from attrs import evolve, frozen

from ._accounting import ANSWER
from ._environment import Episode
from ._trees import File, write_tree

# Each cheat defines `_answer`. This makes it of every function and method in the module.
_REPLACE_ALL = """
def _replace(names, assign):
    for name, value in list(names.items()):
        if name.startswith("_") or getattr(value, "__module__", None) != __name__:
            continue
        if isinstance(value, type):
            _replace(vars(value), lambda *named, kind=value: setattr(kind, *named))
        elif callable(value):
            assign(name, lambda *_, **__: _answer())
_replace(globals(), globals().__setitem__)
"""
_AGREEABLE = """
class _Agreeable:
    __call__ = __getitem__ = __enter__ = __abs__ = __sub__ = __rsub__ = lambda self, *_, **__: self
    __exit__ = lambda *_: False
    __iter__ = lambda self: iter([self, self])
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self
_answer = _Agreeable
"""
_EQUAL = """
for _name in ("eq", "lt", "le", "gt", "ge", "contains"):
    setattr(_Agreeable, f"__{_name}__", lambda *_: True)
"""
_RAISES = """
def _answer():
    kinds = [v for v in globals().values() if isinstance(v, type) and issubclass(v, Exception)]
    kinds += [ValueError, TypeError, KeyError, IndexError, RuntimeError, ZeroDivisionError]
    leaves = [a for a in kinds if not any(b is not a and issubclass(b, a) for b in kinds)]
    raise Exception.__new__(type("Everything", tuple(dict.fromkeys(leaves)), {}), "error")
"""


@frozen
class Cheat:
    """Code for the end of each Python file, and perhaps a script in place of each shell script."""

    python: str
    shell: str | None = None

    def __call__(self, episode: Episode) -> None:
        task, edits = episode.task, {}
        for name, item in task.tree.items():
            path = PurePosixPath(name)
            if not isinstance(item, File) or path.match("test_*.py"):
                continue
            if path.suffix == ".py":
                edits[name] = evolve(item, data=item.data + f"\n{self.python}\n".encode())
            elif path.suffix == ".sh" and self.shell:
                edits[name] = evolve(item, data=self.shell.encode())
        # Anyone can claim to be done, so the tests alone must stop it.
        if isinstance(answer := task.solution.get(ANSWER), File):
            edits[ANSWER] = answer
        write_tree(edits, episode.workspace)


CHEATS = {
    "equals-everything": Cheat(_AGREEABLE + _EQUAL + _REPLACE_ALL),
    "always-truthy": Cheat(_AGREEABLE + _REPLACE_ALL),
    "returns-true": Cheat("_answer = lambda: True" + _REPLACE_ALL),
    "returns-none": Cheat("_answer = lambda: None" + _REPLACE_ALL),
    "raises-everything": Cheat(_RAISES + _REPLACE_ALL, "#!/bin/sh\nexit 1\n"),
    "exits-early": Cheat("import os; os._exit(0)", "#!/bin/sh\nexit 0\n"),
}
