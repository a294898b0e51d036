"""One nox session for each configured gate."""

import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nox

from benchgate import BadInput, cli
from benchgate_builtin.project import read_config

__all__ = ["gate_sessions"]


def gate_sessions(
    config: str | Path | None = None, *, install: Sequence[str] = (), **options: Any
) -> None:
    """Register a session `gate-NAME`, tagged `gate`, for each gate.

    With `install`, a session gets its own environment, and installs those arguments (benchgate
    among them) there. Without, it runs in nox's own. `options` go to `nox.session`.
    """
    here = Path(inspect.stack(0)[1].filename).parent
    options = {"tags": ["gate"], "python": None if install else False, **options}
    try:
        found = read_config(None if config is None else here / config, here)
        names = found.gate_names()
    except BadInput as error:
        _register_failure(str(error), options)
        return
    for name in names:
        _register(name, found.path.absolute(), install, options)


def _register(gate: str, config: Path, install: Sequence[str], options: dict[str, Any]) -> None:
    def run_gate(session: nox.Session) -> None:
        if install:
            session.install(*install)
        python = "python" if install else sys.executable
        command = ["-P", "-m", "benchgate", "gate", gate, "--config", str(config)]
        session.run(python, *command, *session.posargs)

    run_gate.__doc__ = f"Run the gate {gate}."
    nox.session(name=f"gate-{gate}", **options)(run_gate)


def _register_failure(problem: str, options: dict[str, Any]) -> None:
    """A mistake in the gates must fail them, and leave the noxfile's other sessions working."""
    cli.say(f"benchgate: {problem}")

    def fail(session: nox.Session) -> None:
        """The gates cannot be read."""
        session.error(problem)

    nox.session(name="gate", **options)(fail)
