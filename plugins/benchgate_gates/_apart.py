"""Keep a local suite's modules apart from the subject's, which may be another commit's.

Both import the project by the same names, in one process. So each has its own set of the project's
modules, and only one set is in `sys.modules` at a time.
"""

import pickle
import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from itertools import filterfalse
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import evolve, field, fields, frozen

from benchgate import Case, Function, Job, Reply, Spec, Suite
from benchgate_git import Checkout, Redirect


class Imports:
    """Within this block, the project's modules are those of one copy. It can be entered again."""

    def __init__(self, redirect: Redirect) -> None:
        self._redirect = redirect
        self._modules: dict[str, ModuleType] = {}
        self._outer: dict[str, ModuleType] = {}
        self._finders: list[Any] = []
        self._libraries: set[str] = set()
        self._names: set[str] = set()
        self._others = -1

    def __enter__(self) -> None:
        self._outer = self._take_modules()
        sys.modules.update(self._modules)
        self._finders = [finder for finder in sys.meta_path if _is_redirect(finder)]
        sys.meta_path[:] = [self._redirect, *filterfalse(_is_redirect, sys.meta_path)]

    def __exit__(self, *_: object) -> None:
        self._modules = self._take_modules()
        sys.modules.update(self._outer)
        sys.meta_path[:] = [*self._finders, *filterfalse(_is_redirect, sys.meta_path)]

    def owns(self, pickled: bytes) -> bool:
        """Whether a pickle may name one of our classes."""
        return any(name.encode() in pickled for name in self._modules)

    def _take_modules(self) -> dict[str, ModuleType]:
        taken = {name: sys.modules.pop(name) for name in self._names if name in sys.modules}
        # Going through all modules for each case would cost more than a quick subject does.
        if len(sys.modules) != self._others:
            for name in sys.modules.keys() - self._libraries:
                if self._is_the_projects(name.partition(".")[0]):
                    taken[name] = sys.modules[name]
                else:
                    self._libraries.add(name)
            for name in taken:
                sys.modules.pop(name, None)
            self._names.update(taken)
            self._others = len(sys.modules)
        return taken

    def _is_the_projects(self, package: str) -> bool:
        redirect = self._redirect
        if package in self._names:
            return True
        if package in self._libraries or package in redirect.exempt:
            return False
        if package in sys.stdlib_module_names or package == "__main__":
            return False
        # An installed copy of the project is known by its name alone.
        sources = [folder for folder in redirect.first if not folder.endswith("site-packages")]
        if (found := PathFinder.find_spec(package, sources)) and found.origin:
            return True
        spec = getattr(sys.modules.get(package), "__spec__", None)
        places = spec and (spec.submodule_search_locations or [spec.origin or ""])
        return any(redirect.is_source(place) for place in places or () if Path(place).is_absolute())


def _is_redirect(finder: object) -> bool:
    # `sitecustomize` has the same class under another module's name.
    return type(finder).__name__ == Redirect.__name__


def sparing_benchgate(redirect: Redirect) -> Redirect:
    """Where benchgate is itself the project, half of it from each commit would be neither's."""
    redirect.exempt = [name for name in sys.modules if name.startswith("benchgate")]
    return redirect


@contextmanager
def suite_at(
    clone: Checkout, root: Path, files: Sequence[str], name: str
) -> Iterator[type[Suite] | None]:
    """The suite of this name among another commit's local plugins, with that commit's imports."""
    path = list(sys.path)
    try:
        with Imports(sparing_benchgate(clone.imports(root))):
            plugins = [runpy.run_path(str(clone.there(root / file))) for file in files]
            suites = (
                suite for plugin in plugins for suite in plugin.get("benchgate_suites", list)()
            )
            yield next((suite for suite in suites if suite.name == name), None)
    finally:
        sys.path[:] = path


@frozen
class JobApart(Job):
    """In the process where it arrives, its suite imports from one copy and its subject another."""

    suites_imports: Redirect = field(kw_only=True)
    subjects_imports: Redirect = field(kw_only=True)

    @classmethod
    def of(cls, job: Job, suites: Redirect, subjects: Redirect) -> "JobApart":
        return cls(*_parts(job), suites_imports=suites, subjects_imports=subjects)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        # A second layer, since unpickling the suite already imports its modules.
        job = cloudpickle.dumps(Job(*_parts(self)))
        return _arrive, (self.suites_imports, self.subjects_imports, job)


def _parts(job: Job) -> list[Any]:
    return [getattr(job, part.name) for part in fields(Job)]


def _arrive(suites: Redirect, subjects: Redirect, pickled: bytes) -> Job:
    # For as long as this process lasts, since cases may hold the suite's objects too.
    Imports(suites).__enter__()
    job: Job = pickle.loads(pickled)
    if not job.is_imported:
        return job
    imports = Imports(subjects)

    class Apart(Function):
        def __init__(self, spec: Spec) -> None:
            with imports:
                super().__init__(spec)

        def ask(self, case: Case, *inputs: Any) -> Reply:
            answer = b""
            with imports:
                reply = super().ask(case, *inputs)
                with suppress(Exception):
                    answer = b"" if type(reply.value) is str else pickle.dumps(reply.value)
            # The suite may compare the answer with its own form of the same class or enum.
            with suppress(Exception):
                return evolve(reply, value=pickle.loads(answer)) if imports.owns(answer) else reply
            return reply

        def close(self) -> None:
            with imports:
                super().close()

    return evolve(job, kind=Apart)
