"""What a baseline took from the change while it ran: a file, or a library whose pin has moved."""

import filecmp
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from benchgate import Case, Refused
from benchgate_builtin.git import Checkout

from ._pins import MovedPin, allows
from ._setup import Environments

SETUP_ADVICE = (
    "Give the gate a `setup` that builds the baseline's own, such as "
    '"pip install -r requirements.txt". Under --policy-from, merge that first.'
)


class Leaks:
    """Reads the log that the baseline's Python processes write."""

    def __init__(
        self,
        clone: Checkout,
        pins: Mapping[str, MovedPin],
        built: Environments,
        cases: Sequence[Case],
    ) -> None:
        self._clone, self._pins, self._built, self._cases = clone, pins, built, cases
        self._log = clone.copy.parent.with_name("watched.jsonl")
        self._log.touch()
        self._bytes_read = 0

    @property
    def environment(self) -> dict[str, str]:
        clone, packages = self._clone, sorted(self._pins)
        watch = {"log": self._log, "home": clone.copy, "tree": clone.tree, "packages": packages}
        return {"BENCHGATE_WATCH": json.dumps(watch, default=str)}

    def check(self) -> None:
        """Raise `Refused` if anything that was logged since the last call is a leak."""
        if self._log.stat().st_size == self._bytes_read:
            return
        with self._log.open("rb") as log:
            log.seek(self._bytes_read)
            for line in filter(lambda line: line.endswith(b"\n"), log):
                self._bytes_read += len(line)
                match json.loads(line):
                    case ["read", file]:
                        self._check_file(Path(file))
                    case ["import", module, origin]:
                        self._check_import(self._pins[module], Path(origin))

    def _check_file(self, file: Path) -> None:
        theirs = self._clone.there(file)
        if theirs == file or file.is_dir() or not (file.exists() or theirs.exists()):
            return
        if file.exists() and theirs.is_file() and filecmp.cmp(file, theirs, shallow=False):
            return
        if not any(file.is_relative_to(place) for place in self._given):
            raise Refused(
                f"the baseline read the working tree's {file.relative_to(self._clone.tree)}, and "
                "not its own commit's.",
                advice="Have the subject find it from its own file or folder.",
            )

    @cached_property
    def _given(self) -> set[Path]:
        """The places that the baseline is told to read, by a case or as the machine's own."""
        inputs = [case.input for case in self._cases]
        named = [*_paths_in(inputs), *self._clone.machine_places()]
        places = {Path(name).resolve() for name in named}
        return places - {self._clone.tree, *self._clone.tree.parents}

    def _check_import(self, pin: MovedPin, origin: Path) -> None:
        is_built = self._built.holds(origin)
        if origin.is_relative_to(self._clone.copy) and not is_built:
            return
        found = f"the change moves the pin of {pin}, which the subject imports"
        if not self._built.folders:
            raise Refused(f"{found}, and both sides share one environment.", SETUP_ADVICE)
        if not is_built and not allows(pin.base, pin.installed):
            raise Refused(f"{found}, and `setup` did not install main's.", "Make it do so.")
        if pin.installed and allows(pin.head, pin.installed) is False:
            raise Refused(f"{found}, but {pin.installed} is installed.", "Install the change's.")


def _paths_in(value: Any) -> Iterator[str]:
    """The absolute paths within a case's input."""
    if isinstance(value, str | Path):
        if str(value).startswith("/") and "\0" not in str(value):
            yield str(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths_in(item)
