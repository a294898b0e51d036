"""Subjects: the picklable spec that names one, and Python callables."""

import hashlib
import importlib
import importlib.util
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, ClassVar

from attrs import field, frozen

from ._errors import BadInput, explain
from ._scorecard import digest
from ._suite import Case, Prompt, Reply


@frozen
class Spec:
    """`target` is what follows the kind's name. Paths in it are relative to `root`."""

    target: str
    root: Path
    timeout: float
    # Variables to add for its processes.
    env: Mapping[str, str] = field(factory=dict)
    prompt: Prompt | None = None


class Subject(ABC):
    """A kind of subject, written `NAME:TARGET`. It is opened in the process that will call it."""

    name: ClassVar[str]
    # A language model, which gets the suite's prompt in its spec.
    needs_prompt: ClassVar[bool] = False

    @classmethod
    def sources(cls, spec: Spec) -> list[str | bytes]:
        """What must not change before a run is resumed: by default, the files that it names."""
        words = [spec.target, *re.findall(r"""[^\s"'=]+|(?<=["'])[^"']+""", spec.target)]
        return _contents(spec.root / word for word in words)

    @abstractmethod
    def __init__(self, spec: Spec) -> None:
        """Raise `BadInput` if no case could succeed."""

    @abstractmethod
    def ask(self, case: Case, *inputs: Any) -> Reply:
        """Answer `inputs`. The case is there to look an answer up by, never to hand on."""

    def close(self) -> None:  # noqa: B027
        """Release what was opened."""


class Function(Subject):
    """A Python callable, plain or async."""

    def __init__(self, source: Spec | Callable[..., Any]) -> None:
        self._function = _imported(source) if isinstance(source, Spec) else source
        self._cleanup = ExitStack()
        self._await: Callable[[Awaitable[Any]], Any] | None = None

    @classmethod
    def sources(cls, spec: Spec) -> list[str | bytes]:
        where = spec.target.rpartition(":")[0]
        if where.endswith(".py"):
            return _contents([spec.root / where])
        # The module and its packages, found without running any of them.
        places = [str(spec.root), *sys.path]
        files: list[str | None] = []
        for depth, part in enumerate(where.split(".")):
            found = PathFinder.find_spec(part, places)
            if not (found := found or (None if depth else importlib.util.find_spec(part))):
                break
            places, files = list(found.submodule_search_locations or ()), [*files, found.origin]
        return _contents(Path(file) for file in files if file)

    def ask(self, case: Case, *inputs: Any) -> Reply:
        answer = self._function(*inputs)
        if hasattr(answer, "__await__"):
            self._await = self._await or _event_loop(self._cleanup)
            answer = self._await(answer)
        return answer if isinstance(answer, Reply) else Reply(answer)

    def close(self) -> None:
        self._cleanup.close()


def _contents(paths: Iterable[Path]) -> list[str | bytes]:
    found: list[str | bytes] = []
    for path in paths:
        with suppress(OSError, ValueError):
            if path.is_file():
                with path.open("rb") as file:
                    found.append(hashlib.file_digest(file, "sha256").digest())
    return found


def _event_loop(cleanup: ExitStack) -> Callable[[Awaitable[Any]], Any]:
    """One loop for the whole run, since async clients belong to the loop that first used them."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    runner = asyncio.Runner()

    def wait(answer: Awaitable[Any]) -> Any:
        return runner.get_loop().run_until_complete(answer)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        cleanup.callback(runner.close)
        return wait
    # A notebook's thread already runs a loop, and can hold no second one.
    thread = cleanup.enter_context(ThreadPoolExecutor(1))
    cleanup.callback(thread.submit, runner.close)
    return lambda answer: thread.submit(wait, answer).result()


def _imported(spec: Spec) -> Callable[..., Any]:
    where, _, name = spec.target.rpartition(":")
    is_file = where.endswith(".py")
    folder = str((spec.root / where).parent if is_file else spec.root)
    sys.path[:0] = [path for path in (folder, str(spec.root)) if path not in sys.path]
    try:
        found = run_file(spec.root / where) if is_file else importlib.import_module(where)
        for attribute in name.split("."):
            found = getattr(found, attribute)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot load the subject {spec.target}: {explain(error)}") from error
    if not callable(found):
        raise BadInput(f"the subject {spec.target} is not callable")
    function: Callable[..., Any] = found
    return function


def run_file(path: Path) -> Any:
    # Two subjects may both be called router.py.
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_{digest(str(path))}"
    found = importlib.util.spec_from_file_location(name, path)
    assert found is not None
    assert found.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module
