"""Keep a local suite's modules apart from the subject's, which may be another commit's.

Both import the project by the same names, in one process. So each has its own set of the project's
modules, and only one set is in `sys.modules` at a time.
"""

import pickle
from contextlib import suppress
from typing import Any

from attrs import evolve

from benchgate import Case, Reply, Spec
from benchgate_builtin.git import Imports, Redirect
from benchgate_builtin.subjects import Python


class IsolatedPython(Python):
    def __init__(self, spec: Spec, redirect: Redirect) -> None:
        self._imports = Imports(redirect)
        with self._imports:
            super().__init__(spec)

    @property
    def is_async(self) -> bool:
        """The suite could not score one case while the subject's modules answer another."""
        return False

    def ask(self, case: Case, *inputs: Any) -> Reply:
        pickled = b""
        with self._imports:
            reply = super().ask(case, *inputs)
            if type(reply.value) is not str:
                with suppress(Exception):
                    pickled = pickle.dumps(reply.value)
        # The suite may compare the answer with its own form of the same class or enum.
        if self._imports.owns(pickled):
            with suppress(Exception):
                return evolve(reply, value=pickle.loads(pickled))
        return reply

    def close(self) -> None:
        with self._imports:
            super().close()
