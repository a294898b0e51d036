"""Pickle a job and its cases for a child process, which may know none of their classes."""

import io
import pickle
import sys
from collections.abc import Callable
from contextlib import chdir, suppress
from operator import attrgetter
from pathlib import Path
from types import FunctionType
from typing import Any

import attrs
import cloudpickle

from benchgate import BadInput, Case, explain
from benchgate._importing import import_as

Dumps = Callable[[Any], bytes]
_UNPICKLABLE = (pickle.PicklingError, TypeError, AttributeError, ValueError)
_CASE_FIELDS = [field.name for field in attrs.fields(Case)]
fields_of_case = attrgetter(*_CASE_FIELDS)


class CannotShip(BadInput):
    """A child process cannot be given this job. No case has been asked."""


def pickler_for(name: str, *things: object) -> Dumps:
    """A local plugin travels whole, as it was loaded; or if it holds a connection, as a path."""
    for dumps in (cloudpickle.dumps, _with_plugins_by_path):
        try:
            dumps(things)
        except _UNPICKLABLE as error:
            cause = explain(error)
        else:
            return dumps
    raise CannotShip(f"{name} and its suite cannot go to another process: {cause}")


def case_from(fields: tuple[Any, ...]) -> Case:
    """Tuples are several times quicker to pickle than records are."""
    return Case(**dict(zip(_CASE_FIELDS, fields, strict=True)))


def _with_plugins_by_path(thing: object) -> bytes:
    pickler = cloudpickle.Pickler(data := io.BytesIO())
    pickler.persistent_id = _path_of
    pickler.dump(thing)
    return data.getvalue()


def _path_of(thing: object) -> tuple[str, ...] | None:
    """Where a class or a function is to be found, if a local plugin has it by name."""
    if not isinstance(thing, type | FunctionType):
        return None
    if thing.__module__ in cloudpickle.list_registry_pickle_by_value():
        module = sys.modules[thing.__module__]
        with suppress(AttributeError):
            if attrgetter(thing.__qualname__)(module) is thing:
                return str(Path.cwd()), module.__name__, str(module.__file__), thing.__qualname__
    return None


class Unpickler(pickle.Unpickler):
    def persistent_load(self, path: tuple[str, ...]) -> Any:
        folder, module, file, name = path
        if module not in sys.modules:
            # A baseline's process works in its clone, and the plugin must read what it did for us.
            with chdir(folder):
                import_as(module, file)
        return attrgetter(name)(sys.modules[module])
